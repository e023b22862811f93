#ifndef WARPHEAT_LAUNCHER_KEEPBLOCKSIZES_H
#define WARPHEAT_LAUNCHER_KEEPBLOCKSIZES_H

#include "launcher/Job.h"
#include "support/Files.h"

namespace warpheat {

/// Runs a ptxas job, one of \p Jobs, so that every kernel takes the block sizes
/// that it takes in the plain build. Returns the exit status.
llvm::Expected<int> assembleKeepingBlockSizes(const Job &Ptxas,
                                              llvm::ArrayRef<Job> Jobs,
                                              const ScratchFolder &Scratch);

} // namespace warpheat

#endif
