#include "cli/Builds.h"

#include "launcher/Launcher.h"
#include "launcher/ProfileFlags.h"
#include "launcher/Variants.h"
#include "support/Messages.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace warpheat {

Expected<std::string> Builds::outputOf(const Command &Compiler,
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

/// With the permissions, and whole or not at all.
static Error copyProgram(const std::string &From, const std::string &To) {
  const std::string Staged = To + ".warpheat";
  const ErrorOr<sys::fs::perms> Permissions = sys::fs::getPermissions(From);
  std::error_code Cause = Permissions.getError();
  if (!Cause)
    Cause = sys::fs::copy_file(From, Staged);
  if (!Cause)
    Cause = sys::fs::setPermissions(Staged, *Permissions);
  if (!Cause)
    Cause = sys::fs::rename(Staged, To);
  if (!Cause)
    return Error::success();
  std::ignore = sys::fs::remove(Staged);
  return failure("cannot copy {0} to {1}: {2}", From, To, Cause.message());
}

Error Builds::make(StringRef Name, const Command &Flags,
                   const Environment &Variables,
                   const Command &LauncherOptions) {
  Command Words = Given.Compiler;
  Words.insert(Words.begin() + 1, Flags.begin(), Flags.end());
  Words.insert(Words.begin(), LauncherOptions.begin(), LauncherOptions.end());
  Words.insert(Words.begin(), warpheatPath());

  // The plain build shows the compiler's warnings; the others would repeat
  // them.
  RunOptions Options = {.Variables = Variables};
  Options.Variables.insert({{ProfileVariable, ""},
                            {BuildAllVariable, ""},
                            {DeviceVariable, Given.Device}});
  const std::string Log = Scratch.file("build.log");
  if (!Flags.empty())
    Options.Errors = Log;
  Expected<int> Status = run(Words, Options);
  if (!Status)
    return Status.takeError();
  if (*Status == 0)
    return keep(Name);
  errs() << expectedToOptional(readFile(Log)).value_or("");
  return failure("the {0} build failed with exit status {1}: {2}", Name,
                 *Status, quoted(Command(Words.begin() + 1, Words.end())));
}

Error Builds::keep(StringRef Name) {
  return copyProgram(Given.Program, Scratch.file(Name + ".build"));
}

Error Builds::install(StringRef Name) {
  return copyProgram(Scratch.file(Name + ".build"), Given.Program);
}

} // namespace warpheat
