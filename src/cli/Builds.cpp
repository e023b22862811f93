#include "cli/Builds.h"

#include "launcher/ProfileFlags.h"
#include "launcher/Variants.h"
#include "launcher/nvcc/Options.h"
#include "support/Messages.h"

#include "llvm/Support/FileSystem.h"

#include <filesystem>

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

static constexpr StringLiteral LogName = "build.log";

Error Builds::runQuietly(StringRef Name, const Command &Words,
                         Environment Variables, StringRef Shown) const {
  Variables.insert({{ProfileVariable, ""},
                    {BuildAllVariable, ""},
                    {DeviceVariable, Given.Device},
                    // A build may run what it has built.
                    {"LLVM_PROFILE_FILE", "/dev/null"}});
  const std::string Log = Scratch.file(LogName);
  Expected<Logged> Ran =
      runLogged(Words, {.Variables = Variables, .Output = Log, .Errors = Log});
  if (!Ran)
    return Ran.takeError();
  const auto &[Status, Printed] = *Ran;
  if (Status == 0) {
    relayMessages(Printed);
    return Error::success();
  }
  errs() << Printed;
  return failure("the {0} build failed with exit status {1}: {2}", Name, Status,
                 Shown);
}

/// So that make does not take an old program for a new one.
static Error copyWithTime(const std::string &From, const std::string &To) {
  if (Error Failure = copyFile(From, To))
    return Failure;
  std::error_code Cause;
  std::filesystem::last_write_time(
      To, std::filesystem::last_write_time(From, Cause), Cause);
  return errorCodeToError(Cause);
}

namespace {

/// Of one compiler command, whose output is copied aside and back.
class ProgramBuilds final : public Builds {
public:
  ProgramBuilds(const BuildCommand &Given, const ScratchFolder &Scratch)
      : Builds(Given, Scratch) {}

  Error make(StringRef Name, const Recipe &How) override {
    if (!std::exchange(Started, true) && sys::fs::exists(Given.Program))
      if (Error Failure = copyWithTime(Given.Program, saved(Earlier)))
        return Failure;
    Command Words = Given.Compiler;
    Words.insert(Words.begin() + 1, How.Flags.begin(), How.Flags.end());
    const std::string Shown = quoted(Words);
    Words.insert(Words.begin(), How.Options.Heat ? "--heat" : "--no-heat");
    if (How.Options.UniqueNames)
      Words.insert(Words.begin(), "--unique-names");
    if (How.Options.Divergence)
      Words.insert(Words.begin(), "--divergence");
    Words.insert(
        Words.begin(),
        {warpheatPath(), "--counter-update=" + How.Options.CounterUpdate});
    if (Error Failure = runQuietly(Name, Words, How.Variables, Shown))
      return Failure;
    // The compiler's warnings, which the other builds would repeat.
    if (How.Flags.empty())
      errs()
          << expectedToOptional(readFile(Scratch.file(LogName))).value_or("");
    Current = Name;
    return copyFile(Given.Program, saved(Name));
  }

  Error install(StringRef Name) override {
    Current = Name;
    return copyFile(saved(Name), Given.Program);
  }

  Expected<std::vector<Mapping>> mappings() override {
    // A run may have removed or replaced the program.
    return readMappings(saved(Current));
  }

  Expected<std::vector<std::string>> objects() override {
    return std::vector{saved(Current)};
  }

  Error undo() override {
    if (sys::fs::exists(saved(Earlier)))
      return copyWithTime(saved(Earlier), Given.Program);
    if (!Current.empty())
      std::ignore = sys::fs::remove(Given.Program);
    return Error::success();
  }

private:
  static constexpr StringLiteral Earlier = "earlier";

  std::string saved(StringRef Name) const {
    return Scratch.file(Name + ".build");
  }

  bool Started = false;
  std::string Current;
};

} // namespace

std::unique_ptr<Builds> Builds::of(const BuildCommand &Given,
                                   const ScratchFolder &Scratch) {
  if (Given.Compiler.empty())
    return treeBuilds(Given, Scratch);
  return std::make_unique<ProgramBuilds>(Given, Scratch);
}

} // namespace warpheat
