// The CPU device runs Clang's bitcode. So Clang compiles what nvcc would, and
// nvcc's steps only preprocess, archive and link.

#ifndef WARPHEAT_LAUNCHER_NVCC_ONCPU_H
#define WARPHEAT_LAUNCHER_NVCC_ONCPU_H

#include "launcher/Launcher.h"
#include "launcher/ProfileFlags.h"
#include "launcher/nvcc/DryRun.h"

namespace warpheat {

/// Does what stands for \p Step, if it compiles or links device code or
/// compiles host code. Returns the exit status.
llvm::Expected<int> compileForCpu(const NvccStep &Step, const DryRun &Run,
                                  const ProfileFlags &Flags,
                                  const LaunchOptions &Options,
                                  const ScratchFolder &Scratch);

} // namespace warpheat

#endif
