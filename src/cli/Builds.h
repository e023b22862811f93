#ifndef WARPHEAT_CLI_BUILDS_H
#define WARPHEAT_CLI_BUILDS_H

#include "support/Files.h"
#include "support/Process.h"

namespace warpheat {

struct BuildCommand {
  Command Compiler;
  /// The file that it links.
  std::string Program;
  /// As for the launcher.
  std::string Device;

  bool onCpu() const { return Device == "cpu"; }
};

/// Named builds of one compiler command. They take turns in the command's own
/// output file, since that is where the user's commands look.
class Builds {
public:
  /// The file that a command links; an error if it does not link. \p Workflow
  /// is for messages.
  static llvm::Expected<std::string> outputOf(const Command &Compiler,
                                              llvm::StringRef Workflow);

  Builds(BuildCommand Given, const ScratchFolder &Scratch)
      : Given(std::move(Given)), Scratch(Scratch) {}

  /// Runs the command with \p Flags added, and keeps the result. The last two
  /// are for the launcher.
  llvm::Error make(llvm::StringRef Name, const Command &Flags,
                   const Environment &Variables = {},
                   const Command &LauncherOptions = {});
  /// Keeps what is in the output file.
  llvm::Error keep(llvm::StringRef Name);
  llvm::Error install(llvm::StringRef Name);

private:
  BuildCommand Given;
  const ScratchFolder &Scratch;
};

} // namespace warpheat

#endif
