// nvcc writes a depfile in a step that is no program, so the launcher must.

#ifndef WARPHEAT_LAUNCHER_NVCC_DEPFILE_H
#define WARPHEAT_LAUNCHER_NVCC_DEPFILE_H

#include "launcher/nvcc/DryRun.h"
#include "launcher/nvcc/Options.h"

namespace warpheat {

/// Does what \p Step stands for, and lists \p Added too.
llvm::Error writeDepfile(const NvccStep &Step, const DryRun &Run,
                         const NvccOptions &Options,
                         llvm::ArrayRef<std::string> Added);

} // namespace warpheat

#endif
