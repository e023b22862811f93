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
  /// The variables to set, in addition to this process's environment.
  Environment Variables;
  /// The files for the standard streams. An empty name means /dev/null, and a
  /// stream without a value is inherited.
  std::optional<std::string> Input;
  std::optional<std::string> Output;
  std::optional<std::string> Errors;
  /// Whether the command restores the user's files, and so must run even after
  /// a signal.
  bool Restores = false;
};

constexpr char PreloadVariable[] = "LD_PRELOAD";

/// Appends \p Libraries to LD_PRELOAD in \p Variables. If it is not set there,
/// starts from this process's value.
void addPreload(Environment &Variables, llvm::StringRef Libraries);

/// Puts \p Folder first in the search path \p Name, in the same way.
void prependToPath(Environment &Variables, const std::string &Name,
                   llvm::StringRef Folder);

/// Runs the command and returns its exit status. Fails if the command cannot
/// start, is killed by a signal, or is interrupted (support/Signals.h).
llvm::Expected<int> run(const Command &Words, const RunOptions &Options = {});

struct Logged {
  int Status = 0;
  std::string Printed;
};

/// Runs the command like run(), and also reads back the file Options.Errors.
llvm::Expected<Logged> runLogged(const Command &Words,
                                 const RunOptions &Options);

/// Replaces this process with the command. Returns only on failure.
llvm::Error execute(const Command &Words);

/// Splits \p Text into words, with a shell's quoting but none of its
/// expansions.
Command splitWords(llvm::StringRef Text);

/// Returns the command, quoted for a shell.
std::string quoted(const Command &Words);

} // namespace warpheat

#endif
