#ifndef WARPHEAT_SUPPORT_PROCESS_H
#define WARPHEAT_SUPPORT_PROCESS_H

#include "llvm/Support/Error.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace warpheat {

/// A program, by path or by name, and its arguments.
using Command = std::vector<std::string>;

using Environment = std::map<std::string, std::string>;

struct RunOptions {
  /// Set on top of this process's own.
  Environment Variables;
  /// Files; an empty name is /dev/null, and none is this process's stream.
  std::optional<std::string> Input;
  std::optional<std::string> Output;
  std::optional<std::string> Errors;
  /// The command puts something back, so it runs even after a signal.
  bool Restores = false;
};

constexpr char PreloadVariable[] = "LD_PRELOAD";

/// Has \p Variables preload these libraries too, after any that they or this
/// process already do.
void addPreload(Environment &Variables, llvm::StringRef Libraries);

/// Returns the exit status. Not starting, dying of a signal, or being
/// interrupted (support/Signals.h) is an error.
llvm::Expected<int> run(const Command &Words, const RunOptions &Options = {});

struct Logged {
  int Status = 0;
  std::string Printed;
};

/// The same, and reads the file that \p Options name for standard error.
llvm::Expected<Logged> runLogged(const Command &Words,
                                 const RunOptions &Options);

/// Becomes the command; returns only if it cannot.
llvm::Error execute(const Command &Words);

/// The words of \p Text, with a shell's quoting and none of its expansions.
Command splitWords(llvm::StringRef Text);

/// The command as a shell would take it.
std::string quoted(const Command &Words);

} // namespace warpheat

#endif
