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

/// Returns \p Record with \p Convert applied to each path. JSON holds only
/// UTF-8, and a path may be any bytes, so a record's file has each path as a C
/// literal.
static CompileRecord withPaths(CompileRecord Record,
                               std::string (*Convert)(StringRef)) {
  for (std::string &Path : concat<std::string>(Record.Sources, Record.Outputs))
    Path = Convert(Path);
  Record.Depfile = Convert(Record.Depfile);
  Record.Stamp = Convert(Record.Stamp);
  return Record;
}

static Expected<CompileRecord> readRecord(StringRef File) {
  Expected<CompileRecord> Quoted = readJson<CompileRecord>(File);
  if (!Quoted)
    return Quoted;
  return withPaths(std::move(*Quoted), unquoted);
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
  bool isFresh(const CompileRecord &Previous) const;
  bool findStored();
  Error restore();
  Expected<int> compileWithGcc(const Command &GccCommand);
  Error store(const Compiled &Result, const ScratchFolder &Scratch);
  Error writeRecord(StringRef Folder) const;

  const Command Words;
  const BuildJob Job;
  CompileRecord Record;
};

} // namespace

bool StoredCompile::isFresh(const CompileRecord &Previous) const {
  Command Inputs =
      splitWords(expectedToOptional(readFile(stored(".d"))).value_or(""));
  append_range(Inputs, Words);
  const sys::TimePoint<> Started = modificationTime(stored(".started"));
  return all_of(Inputs, [&](StringRef Word) {
    return modificationTime(Word) < Started ||
           absolutePath(Word) == Previous.Depfile ||
           is_contained(Previous.Outputs, absolutePath(Word));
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

/// Returns true if an object uses the GPU. Other host code compiles the same
/// whatever the job's flags are.
static bool mayCallGpu(const std::string &Object) {
  return Product::at(Object.c_str()).UsesGpu;
}

/// Puts a symbolic link to Clang's profile runtime in the store. Intercept.cpp
/// adds that library to the links that Clang does not drive.
static void addProfileRuntimeLink(const Compiled &Result, StringRef Store) {
  const std::string Link = joinPath(Store, ProfileRuntimeName);
  if (Result.ResourceFolder.empty() || sys::fs::exists(Link))
    return;
  for (const std::string &Library :
       expectedToOptional(
           findFiles(joinPath(Result.ResourceFolder, "lib"), ".a"))
           .value_or(std::vector<std::string>()))
    if (sys::path::filename(Library).starts_with("libclang_rt.profile") &&
        StringRef(Library).contains(Result.HostArchitecture))
      std::ignore = sys::fs::create_link(Library, Link);
}

Error StoredCompile::store(const Compiled &Result,
                           const ScratchFolder &Scratch) {
  static_cast<Compiled &>(Record) = Result;
  if (Record.Outputs.empty() ||
      (!Record.HasDeviceCode && !Job.Options.CoversHost &&
       none_of(Record.Outputs, mayCallGpu)))
    return Error::success();

  // Removing the outputs makes the build compile again, unless make's target is
  // a stamp file. ninja's target is not known here, but CMake's targets are
  // always the objects themselves.
  const char *Target = getenv(RuleVariable);
  if (any_of(Record.Outputs, [&](StringRef Output) {
        return Output.contains("/CMakeFiles/") ||
               (Target && sys::fs::equivalent(Output, Target));
      }))
    Record.Sources.clear();
  else if (Target)
    Record.Stamp = Target;

  if (Job.Options.CoversHost)
    addProfileRuntimeLink(Result, Job.Store);

  // The record comes first, so that the outputs are removed later even if the
  // rest of this function fails.
  if (Error Failure = writeRecord(Job.RecordsFolder))
    return Failure;
  for (const auto [Index, Output] : enumerate(Record.Outputs))
    if (Error Failure =
            copyFile(Output, storedOutput(Job.Store, Record.Key, Index)))
      return Failure;
  if (!Record.Depfile.empty())
    if (Error Failure = copyFile(Record.Depfile, stored(".d")))
      return Failure;
  // The mappings are saved separately, since they could not be read from an
  // object for link-time optimization.
  Expected<std::string> Mappings = gatherMappings(Scratch.path());
  if (!Mappings)
    return Mappings.takeError();
  return joinErrors(writeFile(stored(MappingsSuffix), *Mappings),
                    writeRecord(Job.Store));
}

/// Returns true if the store has up-to-date outputs, and then loads their
/// record.
bool StoredCompile::findStored() {
  const std::optional<CompileRecord> Previous =
      expectedToOptional(readRecord(stored(RecordSuffix)));
  if (!Previous || !isFresh(*Previous))
    return false;
  Record = *Previous;
  return true;
}

Expected<int> StoredCompile::compileWithGcc(const Command &GccCommand) {
  Expected<ScratchFolder> Scratch = ScratchFolder::create();
  if (!Scratch)
    return Scratch.takeError();
  Compiled Result;
  Expected<int> Status =
      compileWithGcov(GccCommand, {}, Job.Options, *Scratch, Result);
  if (Status && *Status == 0)
    if (Error Failure = store(Result, *Scratch))
      return Failure;
  return Status;
}

Expected<int> StoredCompile::run() {
  BuildJob ReuseJob = Job;
  ReuseJob.Store =
      expectedToOptional(readFile(stored(ReuseSuffix))).value_or(Job.Store);
  StoredCompile Reused(Words, std::move(ReuseJob));
  for (StoredCompile *Compile : {this, &Reused})
    if (Compile->findStored()) {
      Error Failure = Compile->restore();
      return Failure ? Expected<int>(std::move(Failure)) : 0;
    }
  std::ignore = sys::fs::remove(stored(RecordSuffix));
  if (Error Failure = writeFile(stored(".started"), ""))
    return Failure;
  Expected<ScratchFolder> StubsFolder = ScratchFolder::create();
  if (!StubsFolder)
    return StubsFolder.takeError();
  Command NewWords = Words;
  if (auto Cudart = find_if(NewWords, namesCudart);
      Cudart != NewWords.end() && Cudart[-1] != "-o" && Job.Options.OnCpu &&
      !isNvcc(Words)) {
    Expected<Command> Stubs = cudartStubsFor(Words, *StubsFolder);
    if (!Stubs)
      return Stubs.takeError();
    Cudart -= Cudart[-1] == "-Xlinker" ? 1 : 0;
    NewWords.insert(Cudart, Stubs->begin(), Stubs->end());
  }
  if (coversWithGcc(Words, Job))
    return compileWithGcc(NewWords);

  Command Flags = {"-Xarch_device", "-fno-profile-generate",
                   "-Xarch_device", "-fno-profile-instr-generate",
                   "-Xarch_device", "-fno-profile-use",
                   "-Xarch_device", "-fno-coverage-mapping",
                   "-Xarch_device", "-fno-coverage-mcdc"};
  append_range(Flags, Job.Flags);
  NewWords.insert(find(NewWords, "--"), Flags.begin(), Flags.end());
  return compileInBuild(
      NewWords, Words, Job.Options,
      [&](const Compiled &Result, const ScratchFolder &Scratch) {
        return store(Result, Scratch);
      });
}

Expected<int> compileThroughStore(const Command &Words, BuildJob Job) {
  Expected<Command> Expanded = expandResponseFiles(withoutCache(Words));
  if (!Expanded)
    return Expanded.takeError();
  return StoredCompile(std::move(*Expanded), std::move(Job)).run();
}

} // namespace warpheat
