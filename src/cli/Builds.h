#ifndef WARPHEAT_CLI_BUILDS_H
#define WARPHEAT_CLI_BUILDS_H

#include "support/Files.h"
#include "support/Process.h"

namespace warpheat {

/// Named builds of one compiler command. They take turns in the command's own
/// output file, since that is where the user's commands look.
class Builds {
public:
  /// The file that a command links; an error if it does not link.
  static llvm::Expected<std::string> outputOf(const Command &Compiler);

  Builds(Command Compiler, std::string Output, const ScratchFolder &Scratch)
      : Compiler(std::move(Compiler)), Output(std::move(Output)),
        Scratch(Scratch) {}

  /// Runs the command, with \p Flag unless that is empty, and keeps the result.
  llvm::Error make(llvm::StringRef Name, llvm::StringRef Flag);
  llvm::Error install(llvm::StringRef Name);

private:
  Command Compiler;
  std::string Output;
  const ScratchFolder &Scratch;
};

} // namespace warpheat

#endif
