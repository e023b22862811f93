// nvcc writes depfiles itself, without running a program. So the launcher must
// write them when it runs nvcc's steps.

#ifndef WARPHEAT_LAUNCHER_NVCC_DEPFILE_H
#define WARPHEAT_LAUNCHER_NVCC_DEPFILE_H

#include "launcher/nvcc/DryRun.h"
#include "launcher/nvcc/Options.h"

namespace warpheat {

/// Writes the depfile of the \p Dependencies step, and lists the \p Added files
/// in it too.
llvm::Error writeDepfile(const NvccStep &Dependencies, const DryRun &Run,
                         const NvccOptions &Options,
                         llvm::ArrayRef<std::string> Added);

} // namespace warpheat

#endif
