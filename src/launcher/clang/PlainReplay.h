#ifndef WARPHEAT_LAUNCHER_CLANG_PLAINREPLAY_H
#define WARPHEAT_LAUNCHER_CLANG_PLAINREPLAY_H

#include "launcher/clang/Job.h"
#include "support/Files.h"

namespace warpheat {

/// Reruns \p Step as the plain build would, after the compiles that feed it.
/// Returns what it printed.
llvm::Expected<std::string> replayPlain(Job Step, llvm::ArrayRef<Job> Jobs,
                                        const ScratchFolder &Scratch);

/// Where a replay writes in place of \p Output.
std::string plainOutput(llvm::StringRef Output, const ScratchFolder &Scratch);

/// Does as launcher/KeepBlockSizes.h says for \p Ptxas, which assembles what
/// \p Compile made.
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
