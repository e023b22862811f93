#ifndef WARPHEAT_LAUNCHER_KEEPBLOCKSIZES_H
#define WARPHEAT_LAUNCHER_KEEPBLOCKSIZES_H

#include "launcher/Invocation.h"
#include "support/Files.h"

namespace warpheat {

/// Runs a command of the plain build, and returns what it printed.
llvm::Expected<std::string> runPlainCommand(const Command &Words,
                                            const ScratchFolder &Scratch);

/// Runs ptxas on the plain build's PTX, with \p Added appended. Returns what it
/// printed.
using PlainAssembler =
    llvm::function_ref<llvm::Expected<std::string>(const Command &Added)>;

/// Runs ptxas so that every kernel can still be launched with the block sizes
/// that the plain build allows. Returns the exit status.
llvm::Expected<int> assembleKeepingBlockSizes(const Invocation &Ptxas,
                                              llvm::StringRef PtxPath,
                                              PlainAssembler AssemblePlain,
                                              const ScratchFolder &Scratch);

} // namespace warpheat

#endif
