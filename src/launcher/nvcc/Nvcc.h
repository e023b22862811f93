#ifndef WARPHEAT_LAUNCHER_NVCC_NVCC_H
#define WARPHEAT_LAUNCHER_NVCC_NVCC_H

#include "launcher/Compiled.h"
#include "launcher/LaunchOptions.h"
#include "launcher/ProfileFlags.h"

namespace warpheat {

/// Runs an nvcc command with its profile flags working. \p OnSuccess is null
/// except in a --build. Returns the exit status.
llvm::Expected<int> compileWithNvcc(const ProfileFlags &Flags,
                                    const LaunchOptions &Options,
                                    CompileObserver OnSuccess);

} // namespace warpheat

#endif
