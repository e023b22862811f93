// `optimize` goes back and forth between builds of one tree. It does so with
// the user's own build command, so that whatever links or copies an object
// follows it. To make that quick, each compile stores its outputs, and is later
// answered from the store, unless something that it read has changed since.

#include "launcher/Orders.h"

#include "launcher/CudartStubs.h"
#include "launcher/InterceptProtocol.h"
#include "launcher/gcov/Gcc.h"
#include "launcher/gcov/Toolchain.h"
#include "launcher/nvcc/Options.h"
#include "profile/Mappings.h"
#include "support/Messages.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral ReceiptSuffix = ".json";

/// JSON holds only UTF-8, and a path may be any bytes. So a receipt's file has
/// each as a C literal.
static Receipt withPaths(Receipt Made, std::string (*Convert)(StringRef)) {
  for (std::string &Path : concat<std::string>(Made.Sources, Made.Outputs))
    Path = Convert(Path);
  Made.Depfile = Convert(Made.Depfile);
  Made.Stamp = Convert(Made.Stamp);
  return Made;
}

static Expected<Receipt> readReceipt(StringRef File) {
  Expected<Receipt> Written = readJson<Receipt>(File);
  if (!Written)
    return Written;
  return withPaths(std::move(*Written), unquoted);
}

std::string storedOutput(StringRef Store, StringRef Key, size_t Index) {
  return joinPath(Store, Key + "." + Twine(Index) + StoredOutputSuffix);
}

Expected<std::vector<Receipt>> readReceipts(StringRef Folder) {
  Expected<std::vector<std::string>> Files = findFiles(Folder, ReceiptSuffix);
  if (!Files)
    return Files.takeError();
  std::vector<Receipt> Receipts;
  for (const std::string &File : *Files)
    if (Error Failure = readReceipt(File).moveInto(Receipts.emplace_back()))
      return Failure;
  return Receipts;
}

static bool coversWithGcc(const Command &Words, const Orders &Given) {
  return Given.Options.CoversHost && namesGcc(withoutCache(Words));
}

namespace {

class OrderedCompile {
public:
  OrderedCompile(Command Words, Orders Given)
      : Words(std::move(Words)), Given(std::move(Given)) {
    Done.Key =
        utohexstr(xxh3_64bits(absolutePath(".") + " " + quoted(this->Words)));
  }

  Expected<int> run();

private:
  std::string stored(const Twine &Suffix) const {
    return joinPath(Given.Store, Done.Key + Suffix);
  }
  bool isFresh(const Receipt &Earlier) const;
  bool findStored();
  Error restore();
  Expected<int> compileWithGcc(const Command &Run);
  Error store(const Compiled &Made, const ScratchFolder &Scratch);
  Error sign(StringRef Folder) const;

  const Command Words;
  const Orders Given;
  Receipt Done;
};

} // namespace

bool OrderedCompile::isFresh(const Receipt &Earlier) const {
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

Error OrderedCompile::sign(StringRef Folder) const {
  return writeFile(
      joinPath(Folder, Done.Key + ReceiptSuffix),
      formatv("{0}", json::Value(withPaths(Done, cLiteral))).str());
}

Error OrderedCompile::restore() {
  for (const auto [Index, Output] : enumerate(Done.Outputs))
    if (Error Failure =
            copyFile(storedOutput(Given.Store, Done.Key, Index), Output))
      return Failure;
  if (!Done.Depfile.empty())
    if (Error Failure = copyFile(stored(".d"), Done.Depfile))
      return Failure;
  return sign(Given.Receipts);
}

/// Other host code compiles the same under any of the flags.
static bool mayCallGpu(StringRef Object) {
  const std::string Bytes = expectedToOptional(readFile(Object)).value_or("");
  return StringRef(Bytes).contains("cuda") || StringRef(Bytes).contains("hip");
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

Error OrderedCompile::store(const Compiled &Made,
                            const ScratchFolder &Scratch) {
  static_cast<Compiled &>(Done) = Made;
  if (Done.Outputs.empty() ||
      (!Done.HasDeviceCode && !Given.Options.CoversHost &&
       none_of(Done.Outputs, mayCallGpu)))
    return Error::success();

  // Unless make's target is a stamp, removing the outputs has it compile again.
  // ninja does not name its target, but CMake never hides an object.
  const char *Target = getenv(RuleVariable);
  if (any_of(Done.Outputs, [&](StringRef Output) {
        return Output.contains("/CMakeFiles/") ||
               (Target &&
                sys::path::filename(Output) == sys::path::filename(Target));
      }))
    Done.Sources.clear();
  else if (Target)
    Done.Stamp = Target;

  if (Given.Options.CoversHost)
    offerProfileRuntime(Made, Given.Store);

  // First, so that the outputs are removed even if the rest fails.
  if (Error Failure = sign(Given.Receipts))
    return Failure;
  for (const auto [Index, Output] : enumerate(Done.Outputs))
    if (Error Failure =
            copyFile(Output, storedOutput(Given.Store, Done.Key, Index)))
      return Failure;
  if (!Done.Depfile.empty())
    if (Error Failure = copyFile(Done.Depfile, stored(".d")))
      return Failure;
  // An object of link-time optimization would not show them.
  Expected<std::string> Mappings = gatherMappings(Scratch.path());
  if (!Mappings)
    return Mappings.takeError();
  return joinErrors(writeFile(stored(MappingsSuffix), *Mappings),
                    sign(Given.Store));
}

/// True if the store has outputs that are up to date. Takes their receipt.
bool OrderedCompile::findStored() {
  const std::optional<Receipt> Earlier =
      expectedToOptional(readReceipt(stored(ReceiptSuffix)));
  if (!Earlier || !isFresh(*Earlier))
    return false;
  Done = *Earlier;
  return true;
}

Expected<int> OrderedCompile::compileWithGcc(const Command &Run) {
  Expected<ScratchFolder> Scratch = ScratchFolder::create();
  if (!Scratch)
    return Scratch.takeError();
  Compiled Made;
  Expected<int> Status =
      compileWithGcov(Run, {}, Given.Options, *Scratch, Made);
  if (Status && *Status == 0)
    if (Error Failure = store(Made, *Scratch))
      return Failure;
  return Status;
}

Expected<int> OrderedCompile::run() {
  Orders Elsewhere = Given;
  Elsewhere.Store =
      expectedToOptional(readFile(stored(ReuseSuffix))).value_or(Given.Store);
  OrderedCompile Reused(Words, std::move(Elsewhere));
  for (OrderedCompile *Compile : {this, &Reused})
    if (Compile->findStored()) {
      Error Failure = Compile->restore();
      return Failure ? Expected<int>(std::move(Failure)) : 0;
    }
  std::ignore = sys::fs::remove(stored(ReceiptSuffix));
  if (Error Failure = writeFile(stored(".started"), ""))
    return Failure;
  Expected<ScratchFolder> ForStubs = ScratchFolder::create();
  if (!ForStubs)
    return ForStubs.takeError();
  Command Changed = Words;
  if (auto Cudart = find_if(Changed, namesCudart);
      Cudart != Changed.end() && Cudart[-1] != "-o" && Given.Options.onCpu() &&
      !isNvcc(Words)) {
    Expected<Command> Stubs = cudartStubsFor(Words, *ForStubs);
    if (!Stubs)
      return Stubs.takeError();
    Cudart -= Cudart[-1] == "-Xlinker" ? 1 : 0;
    Changed.insert(Cudart, Stubs->begin(), Stubs->end());
  }
  if (coversWithGcc(Words, Given))
    return compileWithGcc(Changed);

  Command Flags = {"-Xarch_device", "-fno-profile-generate",
                   "-Xarch_device", "-fno-profile-instr-generate",
                   "-Xarch_device", "-fno-profile-use",
                   "-Xarch_device", "-fno-coverage-mapping",
                   "-Xarch_device", "-fno-coverage-mcdc"};
  append_range(Flags, Given.Flags);
  Changed.insert(find(Changed, "--"), Flags.begin(), Flags.end());
  return compileInBuild(
      Changed, Words, Given.Options,
      [&](const Compiled &Made, const ScratchFolder &Scratch) {
        return store(Made, Scratch);
      });
}

/// CMake tries out its compilers below CMakeFiles, and those are no part of the
/// project. But FindCUDA compiles a target there too, in NAME.dir.
static bool isCmakeProbe(StringRef Folder) {
  const StringRef Below = Folder.split("/CMakeFiles/").second;
  return !Below.empty() && !Below.split('/').first.ends_with(".dir");
}

Expected<int> launchUnderOrders(const Command &Words, StringRef OrdersText) {
  Expected<Orders> Given = parseJsonAs<Orders>(OrdersText);
  if (!Given)
    return Given.takeError();
  unsetenv(InterceptGccVariable);
  // GCC's assembler and linker are still watched, as they are without `cover`.
  const bool IsGcc = coversWithGcc(Words, *Given);
  if (!IsGcc) {
    unsetenv(InterceptVariable);
    unsetenv(OrdersVariable);
  }
  if (isCmakeProbe(absolutePath("")))
    return IsGcc ? Expected<int>(execute(Words))
                 : launch(Words,
                          isNvcc(Words) ? LaunchOptions() : Given->Options);
  Expected<Command> Expanded = expandResponseFiles(withoutCache(Words));
  if (!Expanded)
    return Expanded.takeError();
  return OrderedCompile(std::move(*Expanded), std::move(*Given)).run();
}

} // namespace warpheat
