// Implements Builds for a single compiler command that links the program.

#include "build/Builds.h"

#include "build/SetAside.h"
#include "build/intercept/Products.h"
#include "launcher/Compilers.h"
#include "launcher/ProfileFlags.h"
#include "launcher/nvcc/Options.h"
#include "support/Messages.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Regex.h"

#include <unistd.h>

using namespace llvm;

namespace warpheat {

static Expected<std::string> namedOutput(const Command &Compiler,
                                         StringRef Workflow) {
  Expected<Command> Words = expandResponseFiles(Compiler);
  if (!Words)
    return Words.takeError();
  Expected<ProfileFlags> Flags = ProfileFlags::parse(*Words, "");
  if (!Flags)
    return Flags.takeError();
  if (Flags->concernDevice())
    return failure("{0} adds the profile flags for device code itself; remove "
                   "them, or put -Xarch_host before each",
                   Workflow);

  if (isNvcc(*Words))
    return programOfNvcc(*Words, Workflow);
  std::string Output = "a.out";
  for (size_t I = 1; I < Words->size(); ++I) {
    StringRef Word = (*Words)[I];
    if (is_contained({"-c", "-S", "-E", "-fsyntax-only"}, Word))
      return failure("{0} needs a command that links the program; remove {1}",
                     Workflow, Word);
    if ((Word == "-o" || Word == "--output") && I + 1 < Words->size())
      Output = (*Words)[++I];
    else if (takesNextWord(Word))
      ++I;
    else if (Word.consume_front("--output=") || Word.consume_front("-o"))
      Output = Word;
  }
  return Output;
}

Expected<std::string> outputOf(const Command &Compiler, StringRef Workflow) {
  Expected<std::string> Output = namedOutput(Compiler, Workflow);
  // Each build replaces this file, so it cannot be a device such as /dev/null.
  if (Output && sys::fs::exists(*Output) && !sys::fs::is_regular_file(*Output))
    return failure("{0} needs a program to run, and {1} is not a file",
                   Workflow, *Output);
  return Output;
}

/// Returns true for an object or library that has kernels but no coverage
/// mappings for them. Files outside the current folder, such as a toolkit's
/// libraries, are not part of the project.
static bool holdsUncoveredKernels(StringRef Path) {
  const std::string Normalized = normalPath(Path);
  if (shortPath(Normalized) == Normalized ||
      !Regex(R"(\.(o|a|so)$)").match(Path))
    return false;
  const Product File = Product::at(Normalized.c_str());
  return File.HoldsKernels && !File.HasDeviceMappings;
}

namespace {

/// The builds of one compiler command. A copy of each is kept for install.
class ProgramBuilds final : public Builds {
public:
  ProgramBuilds(const BuildCommand &UserBuild, const ScratchFolder &Scratch)
      : Builds(UserBuild, Scratch) {}
  ~ProgramBuilds() override {
    if (Error Failure = undo())
      say("{0}", toString(std::move(Failure)));
  }

  Error make(StringRef Name, const BuildConfig &Config) override {
    if (Error Failure = Original ? Error::success() : begin())
      return Failure;
    Command Words = UserBuild.Compiler;
    Words.insert(Words.begin() + 1, Config.Flags.begin(), Config.Flags.end());
    const std::string ShownCommand = quoted(Words);
    Words.insert(Words.begin(), warpheatPath());
    Environment Variables;
    if (Error Failure = addJob({.Options = Config.Options}, Variables))
      return Failure;
    if (Error Failure = Original->replace(
            [&] { return runQuietly(Name, Words, Variables, ShownCommand); }))
      return Failure;
    // Print the compiler's warnings only for the plain build, since the other
    // builds would repeat them.
    if (Config.Flags.empty())
      errs() << log();
    Current = Name;
    return copyFile(UserBuild.Program, savedCopy(Name));
  }

  Error install(StringRef Name) override {
    Current = Name;
    return Original->replace(
        [&] { return copyFile(savedCopy(Name), UserBuild.Program); });
  }

  Expected<std::vector<Mapping>> mappings() override {
    // A run may have removed or replaced the program.
    return readMappings(savedCopy(Current));
  }

  Expected<std::vector<std::string>> objects() override {
    return std::vector{savedCopy(Current)};
  }

  std::vector<LeftOutFile> leftOut() const override {
    std::vector<LeftOutFile> Files;
    for (const std::string &Word : drop_begin(UserBuild.Compiler))
      if (Word != UserBuild.Program && holdsUncoveredKernels(Word))
        Files.push_back({normalPath(Word), DeviceSide,
                         "the command only links it; pass the source instead, "
                         "or use --build"});
    return Files;
  }

  Error undo() override {
    return Original ? std::exchange(Original, nullptr)->putBack()
                    : Error::success();
  }

  void keep() override {
    if (Original)
      std::exchange(Original, nullptr)->discard();
  }

private:
  Error begin() {
    // The second name is unique to this process. Claiming it keeps another
    // command's --build out of the current folder, whose objects the compiler
    // may read.
    if (Error Failure = Claimed.acquire(
            {UserBuild.Program, "warpheat-" + itostr(getpid())}))
      return Failure;
    auto Aside = std::make_unique<SetAside>(UserBuild.Program,
                                            Claimed.depth(UserBuild.Program));
    if (Error Failure = Aside->begin())
      return Failure;
    Original = std::move(Aside);
    return Error::success();
  }

  std::string savedCopy(StringRef Name) const {
    return Scratch.file(Name + ".build");
  }

  /// The user's own program, from the first build until undo or keep.
  std::unique_ptr<SetAside> Original;
  std::string Current;
};

} // namespace

std::unique_ptr<Builds> programBuilds(const BuildCommand &UserBuild,
                                      const ScratchFolder &Scratch) {
  return std::make_unique<ProgramBuilds>(UserBuild, Scratch);
}

} // namespace warpheat
