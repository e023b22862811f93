// Builds by one compiler command, which links the program.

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
                   "them, or put them behind -Xarch_host",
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
  // Each build takes its place in turn.
  if (Output && sys::fs::exists(*Output) && !sys::fs::is_regular_file(*Output))
    return failure("{0} needs a program to run, and {1} is not a file",
                   Workflow, *Output);
  return Output;
}

/// The libraries of a toolkit, outside this folder, are no part of the project.
static bool holdsUncoveredKernels(StringRef Path) {
  const std::string Whole = normalPath(Path);
  if (shortPath(Whole) == Whole || !Regex(R"(\.(o|a|so)$)").match(Path))
    return false;
  const Product File = Product::at(Whole.c_str());
  return File.HoldsKernels && !File.HasDeviceMappings;
}

namespace {

/// The builds of one compiler command. A copy of each is kept, to go back to.
class ProgramBuilds final : public Builds {
public:
  ProgramBuilds(const BuildCommand &Given, const ScratchFolder &Scratch)
      : Builds(Given, Scratch) {}
  ~ProgramBuilds() override {
    if (Error Failure = undo())
      say("{0}", toString(std::move(Failure)));
  }

  Error make(StringRef Name, const Recipe &How) override {
    if (Error Failure = Earlier ? Error::success() : begin())
      return Failure;
    Command Words = Given.Compiler;
    Words.insert(Words.begin() + 1, How.Flags.begin(), How.Flags.end());
    const std::string Shown = quoted(Words);
    Words.insert(Words.begin(), warpheatPath());
    Environment Variables;
    if (Error Failure = addJob({.Options = How.Options}, Variables))
      return Failure;
    if (Error Failure = Earlier->replace(
            [&] { return runQuietly(Name, Words, Variables, Shown); }))
      return Failure;
    // The compiler's warnings, which the other builds would repeat.
    if (How.Flags.empty())
      errs() << log();
    Current = Name;
    return copyFile(Given.Program, saved(Name));
  }

  Error install(StringRef Name) override {
    Current = Name;
    return Earlier->replace(
        [&] { return copyFile(saved(Name), Given.Program); });
  }

  Expected<std::vector<Mapping>> mappings() override {
    // A run may have removed or replaced the program.
    return readMappings(saved(Current));
  }

  Expected<std::vector<std::string>> objects() override {
    return std::vector{saved(Current)};
  }

  std::vector<LeftOutFile> leftOut() const override {
    std::vector<LeftOutFile> Files;
    for (const std::string &Word : drop_begin(Given.Compiler))
      if (Word != Given.Program && holdsUncoveredKernels(Word))
        Files.push_back({normalPath(Word), DeviceSide,
                         "the command only links it; give it the source, or "
                         "use --build"});
    return Files;
  }

  Error undo() override {
    return Earlier ? std::exchange(Earlier, nullptr)->putBack()
                   : Error::success();
  }

  void keep() override {
    if (Earlier)
      std::exchange(Earlier, nullptr)->discard();
  }

private:
  Error begin() {
    // No other command claims the second name. It only keeps a --build out of
    // this folder, whose objects the compiler may read.
    if (Error Failure =
            Claimed.take({Given.Program, "warpheat-" + itostr(getpid())}))
      return Failure;
    auto Aside =
        std::make_unique<SetAside>(Given.Program, Claimed.depth(Given.Program));
    if (Error Failure = Aside->begin())
      return Failure;
    Earlier = std::move(Aside);
    return Error::success();
  }

  std::string saved(StringRef Name) const {
    return Scratch.file(Name + ".build");
  }

  /// The user's own program, from the first build until undo or keep.
  std::unique_ptr<SetAside> Earlier;
  std::string Current;
};

} // namespace

std::unique_ptr<Builds> programBuilds(const BuildCommand &Given,
                                      const ScratchFolder &Scratch) {
  return std::make_unique<ProgramBuilds>(Given, Scratch);
}

} // namespace warpheat
