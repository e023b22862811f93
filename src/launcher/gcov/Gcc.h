// Instruments host code for `cover`, with GCC.

#ifndef WARPHEAT_LAUNCHER_GCOV_GCC_H
#define WARPHEAT_LAUNCHER_GCOV_GCC_H

#include "launcher/Compiled.h"
#include "launcher/LaunchOptions.h"
#include "support/Process.h"

namespace warpheat {

/// Describes a source that nvcc generates for its host compiler.
struct GeneratedSource {
  /// The file that the user gave to nvcc, or empty if nvcc is not involved.
  std::string Original;
  /// Regular expressions for the names of the files that nvcc adds.
  std::vector<std::string> AddedFiles;
};

/// Runs a GCC command, and adds counters to each object. If that is not
/// possible, it compiles without them and records why. Returns the exit status.
/// \p Summary receives the sources and outputs of a command that got counters.
llvm::Expected<int> compileWithGcov(const Command &Words,
                                    const GeneratedSource &Generated,
                                    const LaunchOptions &Options,
                                    const ScratchFolder &Scratch,
                                    Compiled &Summary);

} // namespace warpheat

#endif
