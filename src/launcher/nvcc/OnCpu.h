// For the CPU device, nvcc's steps run as they would for a GPU, up to the PTX.
// The object then holds that PTX in place of a fat binary, and the CPU device
// lifts it when the program runs.

#ifndef WARPHEAT_LAUNCHER_NVCC_ONCPU_H
#define WARPHEAT_LAUNCHER_NVCC_ONCPU_H

#include "launcher/nvcc/DryRun.h"
#include "support/Files.h"

namespace warpheat {

/// Returns the nvcc command without device LTO, which would leave no PTX.
Command nvccCommandForCpu(Command Words);

/// Returns the link step, changed so that the program starts without NVML.
llvm::Expected<NvccStep> linkForCpu(NvccStep Link,
                                    const ScratchFolder &Scratch);

/// Writes the source file that nvcc's stub includes for its fat binary, with
/// the newest architecture's PTX in it.
llvm::Error embedPtx(const NvccUnit &Unit, const ScratchFolder &Scratch);

} // namespace warpheat

#endif
