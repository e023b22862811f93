#ifndef WARPHEAT_LAUNCHER_KEEPBLOCKSIZES_H
#define WARPHEAT_LAUNCHER_KEEPBLOCKSIZES_H

#include "launcher/Job.h"
#include "support/Files.h"

namespace warpheat {

/// Runs ptxas, with these words too, on the plain build's PTX. Returns what it
/// printed.
using PlainAssembler =
    llvm::function_ref<llvm::Expected<std::string>(const Command &Added)>;

/// Runs ptxas so that every kernel takes the block sizes that it takes in the
/// plain build. Returns the exit status.
llvm::Expected<int> assembleKeepingBlockSizes(const Invocation &Ptxas,
                                              llvm::StringRef PtxPath,
                                              PlainAssembler AssemblePlain,
                                              const ScratchFolder &Scratch);

/// The same for one of Clang's \p Jobs, which assembles what \p Compile made.
llvm::Expected<int> assembleKeepingBlockSizes(const Job &Ptxas,
                                              const Job &Compile,
                                              llvm::ArrayRef<Job> Jobs,
                                              const ScratchFolder &Scratch);

/// The same, if the plugin's options have changed the kernels.
llvm::Expected<int> assembleKeepingBlockSizes(const Job &Ptxas,
                                              llvm::ArrayRef<Job> Jobs,
                                              const ScratchFolder &Scratch);

} // namespace warpheat

#endif
