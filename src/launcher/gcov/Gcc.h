// Has GCC count host code for `cover`.

#ifndef WARPHEAT_LAUNCHER_GCOV_GCC_H
#define WARPHEAT_LAUNCHER_GCOV_GCC_H

#include "launcher/Compiled.h"
#include "launcher/LaunchOptions.h"
#include "support/Process.h"

namespace warpheat {

/// What nvcc knows of a source that it gives to its host compiler.
struct GeneratedSource {
  /// The file that the user gave to nvcc; empty if nvcc has no part.
  std::string Original;
  /// Regular expressions for the names of the files that nvcc adds.
  std::vector<std::string> AddedFiles;
};

/// Runs a GCC command with counters in each object, or else notes why its
/// sources are left out. Returns the exit status. \p Made receives what the
/// command has made with counters.
llvm::Expected<int> compileWithGcov(const Command &Words,
                                    const GeneratedSource &Generated,
                                    const LaunchOptions &Options,
                                    const ScratchFolder &Scratch,
                                    Compiled &Made);

} // namespace warpheat

#endif
