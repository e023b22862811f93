#ifndef WARPHEAT_LAUNCHER_KEEPBLOCKSIZES_H
#define WARPHEAT_LAUNCHER_KEEPBLOCKSIZES_H

#include "launcher/Invocation.h"
#include "support/Files.h"

namespace warpheat {

/// Runs a step of the plain build, and returns what it printed.
llvm::Expected<std::string> runPlainStep(const Command &Words,
                                         const ScratchFolder &Scratch);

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

} // namespace warpheat

#endif
