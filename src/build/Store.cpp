#include "build/Store.h"

#include "build/intercept/Products.h"
#include "launcher/Compilers.h"
#include "launcher/CpuLink.h"
#include "launcher/Launcher.h"
#include "launcher/gcov/Gcc.h"
#include "launcher/gcov/Toolchain.h"
#include "profile/Mappings.h"
#include "support/Messages.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral RecordSuffix = ".json";

/// JSON holds only UTF-8, and a path may be any bytes. So a record's file has
/// each as a C literal.
static CompileRecord withPaths(CompileRecord Made,
                               std::string (*Convert)(StringRef)) {
  for (std::string &Path : concat<std::string>(Made.Sources, Made.Outputs))
    Path = Convert(Path);
  Made.Depfile = Convert(Made.Depfile);
  Made.Stamp = Convert(Made.Stamp);
  return Made;
}

static Expected<CompileRecord> readRecord(StringRef File) {
  Expected<CompileRecord> Written = readJson<CompileRecord>(File);
  if (!Written)
    return Written;
  return withPaths(std::move(*Written), unquoted);
}

std::string storedOutput(StringRef Store, StringRef Key, size_t Index) {
  return joinPath(Store, Key + "." + Twine(Index) + StoredOutputSuffix);
}

Expected<std::vector<CompileRecord>> readRecords(StringRef Folder) {
  Expected<std::vector<std::string>> Files = findFiles(Folder, RecordSuffix);
  if (!Files)
    return Files.takeError();
  std::vector<CompileRecord> Records;
  for (const std::string &File : *Files)
    if (Error Failure = readRecord(File).moveInto(Records.emplace_back()))
      return Failure;
  return Records;
}

bool coversWithGcc(const Command &Words, const BuildJob &Job) {
  return Job.Options.CoversHost && namesGcc(withoutCache(Words));
}

namespace {

class StoredCompile {
public:
  StoredCompile(Command Words, BuildJob Job)
      : Words(std::move(Words)), Job(std::move(Job)) {
    Record.Key =
        utohexstr(xxh3_64bits(absolutePath(".") + " " + quoted(this->Words)));
  }

  Expected<int> run();

private:
  std::string stored(const Twine &Suffix) const {
    return joinPath(Job.Store, Record.Key + Suffix);
  }
  bool isFresh(const CompileRecord &Earlier) const;
  bool findStored();
  Error restore();
  Expected<int> compileWithGcc(const Command &Run);
  Error store(const Compiled &Made, const ScratchFolder &Scratch);
  Error writeRecord(StringRef Folder) const;

  const Command Words;
  const BuildJob Job;
  CompileRecord Record;
};

} // namespace

bool StoredCompile::isFresh(const CompileRecord &Earlier) const {
  Command Read =
      splitWords(expectedToOptional(readFile(stored(".d"))).value_or(""));
  append_range(Read, Words);
  const sys::TimePoint<> Started = changeTime(stored(".started"));
  return all_of(Read, [&](StringRef Word) {
    return changeTime(Word) < Started ||
           absolutePath(Word) == Earlier.Depfile ||
           is_contained(Earlier.Outputs, absolutePath(Word));
  });
}

Error StoredCompile::writeRecord(StringRef Folder) const {
  return writeFile(
      joinPath(Folder, Record.Key + RecordSuffix),
      formatv("{0}", json::Value(withPaths(Record, cLiteral))).str());
}

Error StoredCompile::restore() {
  for (const auto [Index, Output] : enumerate(Record.Outputs))
    if (Error Failure =
            copyFile(storedOutput(Job.Store, Record.Key, Index), Output))
      return Failure;
  if (!Record.Depfile.empty())
    if (Error Failure = copyFile(stored(".d"), Record.Depfile))
      return Failure;
  return writeRecord(Job.RecordsFolder);
}

/// Other host code compiles the same under any of the flags.
static bool mayCallGpu(const std::string &Object) {
  return Product::at(Object.c_str()).UsesGpu;
}

/// For links that Clang does not drive; see Intercept.cpp.
static void offerProfileRuntime(const Compiled &Made, StringRef Store) {
  const std::string Link = joinPath(Store, ProfileRuntimeName);
  if (Made.ResourceFolder.empty() || sys::fs::exists(Link))
    return;
  for (const std::string &Library :
       expectedToOptional(findFiles(joinPath(Made.ResourceFolder, "lib"), ".a"))
           .value_or(std::vector<std::string>()))
    if (sys::path::filename(Library).starts_with("libclang_rt.profile") &&
        StringRef(Library).contains(Made.HostArchitecture))
      std::ignore = sys::fs::create_link(Library, Link);
}

Error StoredCompile::store(const Compiled &Made, const ScratchFolder &Scratch) {
  static_cast<Compiled &>(Record) = Made;
  if (Record.Outputs.empty() ||
      (!Record.HasDeviceCode && !Job.Options.CoversHost &&
       none_of(Record.Outputs, mayCallGpu)))
    return Error::success();

  // Unless make's target is a stamp, removing the outputs has it compile again.
  // ninja does not name its target, but CMake never hides an object.
  const char *Target = getenv(RuleVariable);
  if (any_of(Record.Outputs, [&](StringRef Output) {
        return Output.contains("/CMakeFiles/") ||
               (Target &&
                sys::path::filename(Output) == sys::path::filename(Target));
      }))
    Record.Sources.clear();
  else if (Target)
    Record.Stamp = Target;

  if (Job.Options.CoversHost)
    offerProfileRuntime(Made, Job.Store);

  // First, so that the outputs are removed even if the rest fails.
  if (Error Failure = writeRecord(Job.RecordsFolder))
    return Failure;
  for (const auto [Index, Output] : enumerate(Record.Outputs))
    if (Error Failure =
            copyFile(Output, storedOutput(Job.Store, Record.Key, Index)))
      return Failure;
  if (!Record.Depfile.empty())
    if (Error Failure = copyFile(Record.Depfile, stored(".d")))
      return Failure;
  // An object of link-time optimization would not show them.
  Expected<std::string> Mappings = gatherMappings(Scratch.path());
  if (!Mappings)
    return Mappings.takeError();
  return joinErrors(writeFile(stored(MappingsSuffix), *Mappings),
                    writeRecord(Job.Store));
}

/// True if the store has outputs that are up to date. Takes their record.
bool StoredCompile::findStored() {
  const std::optional<CompileRecord> Earlier =
      expectedToOptional(readRecord(stored(RecordSuffix)));
  if (!Earlier || !isFresh(*Earlier))
    return false;
  Record = *Earlier;
  return true;
}

Expected<int> StoredCompile::compileWithGcc(const Command &Run) {
  Expected<ScratchFolder> Scratch = ScratchFolder::create();
  if (!Scratch)
    return Scratch.takeError();
  Compiled Made;
  Expected<int> Status = compileWithGcov(Run, {}, Job.Options, *Scratch, Made);
  if (Status && *Status == 0)
    if (Error Failure = store(Made, *Scratch))
      return Failure;
  return Status;
}

Expected<int> StoredCompile::run() {
  BuildJob Elsewhere = Job;
  Elsewhere.Store =
      expectedToOptional(readFile(stored(ReuseSuffix))).value_or(Job.Store);
  StoredCompile Reused(Words, std::move(Elsewhere));
  for (StoredCompile *Compile : {this, &Reused})
    if (Compile->findStored()) {
      Error Failure = Compile->restore();
      return Failure ? Expected<int>(std::move(Failure)) : 0;
    }
  std::ignore = sys::fs::remove(stored(RecordSuffix));
  if (Error Failure = writeFile(stored(".started"), ""))
    return Failure;
  Expected<ScratchFolder> ForStubs = ScratchFolder::create();
  if (!ForStubs)
    return ForStubs.takeError();
  Command Changed = Words;
  if (auto Cudart = find_if(Changed, namesCudart);
      Cudart != Changed.end() && Cudart[-1] != "-o" && Job.Options.OnCpu &&
      !isNvcc(Words)) {
    Expected<Command> Stubs = cudartStubsFor(Words, *ForStubs);
    if (!Stubs)
      return Stubs.takeError();
    Cudart -= Cudart[-1] == "-Xlinker" ? 1 : 0;
    Changed.insert(Cudart, Stubs->begin(), Stubs->end());
  }
  if (coversWithGcc(Words, Job))
    return compileWithGcc(Changed);

  Command Flags = {"-Xarch_device", "-fno-profile-generate",
                   "-Xarch_device", "-fno-profile-instr-generate",
                   "-Xarch_device", "-fno-profile-use",
                   "-Xarch_device", "-fno-coverage-mapping",
                   "-Xarch_device", "-fno-coverage-mcdc"};
  append_range(Flags, Job.Flags);
  Changed.insert(find(Changed, "--"), Flags.begin(), Flags.end());
  return compileInBuild(
      Changed, Words, Job.Options,
      [&](const Compiled &Made, const ScratchFolder &Scratch) {
        return store(Made, Scratch);
      });
}

Expected<int> compileThroughStore(const Command &Words, BuildJob Job) {
  Expected<Command> Expanded = expandResponseFiles(withoutCache(Words));
  if (!Expanded)
    return Expanded.takeError();
  return StoredCompile(std::move(*Expanded), std::move(Job)).run();
}

} // namespace warpheat
