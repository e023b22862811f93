// Adds the runtime and the CPU device's stubs to host code that nvcc's host
// compiler builds.

#ifndef WARPHEAT_LAUNCHER_NVCC_HOSTCODE_H
#define WARPHEAT_LAUNCHER_NVCC_HOSTCODE_H

#include "launcher/HostAdditions.h"
#include "launcher/nvcc/DryRun.h"

namespace warpheat {

/// Runs a step of the host's compiler, and returns its exit status.
using HostCompiler = llvm::function_ref<llvm::Expected<int>(const NvccStep &)>;

/// Runs \p HostCompile through \p Compile, and links \p Added into its object.
/// Returns the exit status.
llvm::Expected<int> compileHostCode(const NvccStep &HostCompile,
                                    HostAdditions Added, HostCompiler Compile,
                                    const ScratchFolder &Scratch);

} // namespace warpheat

#endif
