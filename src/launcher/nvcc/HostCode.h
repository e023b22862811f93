// Gives the runtime to host code that nvcc's host compiler builds.

#ifndef WARPHEAT_LAUNCHER_NVCC_HOSTCODE_H
#define WARPHEAT_LAUNCHER_NVCC_HOSTCODE_H

#include "launcher/nvcc/DryRun.h"
#include "support/Files.h"

namespace warpheat {

/// Runs \p HostCompile so that its launches go through the runtime, which
/// counts if \p Trains, and else only dispatches. Returns the exit status.
llvm::Expected<int> compileWithRuntime(const NvccStep &HostCompile, bool Trains,
                                       const ScratchFolder &Scratch);

} // namespace warpheat

#endif
