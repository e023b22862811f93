#ifndef WARPHEAT_LAUNCHER_CLANG_PLAINREPLAY_H
#define WARPHEAT_LAUNCHER_CLANG_PLAINREPLAY_H

#include "launcher/clang/Job.h"
#include "support/Files.h"

namespace warpheat {

/// Reruns \p Task as the plain build would, after rerunning the compiles that
/// make its inputs. Returns what it printed.
llvm::Expected<std::string> replayPlain(Job Task, llvm::ArrayRef<Job> Jobs,
                                        const ScratchFolder &Scratch);

/// Returns the file that a replay writes in place of \p Output.
std::string plainOutput(llvm::StringRef Output, const ScratchFolder &Scratch);

/// Runs \p Ptxas on the output of \p Compile, and keeps the plain build's block
/// sizes; see launcher/KeepBlockSizes.h.
llvm::Expected<int> assembleKeepingBlockSizes(const Job &Ptxas,
                                              const Job &Compile,
                                              llvm::ArrayRef<Job> Jobs,
                                              const ScratchFolder &Scratch);

/// Runs \p Ptxas, and keeps the plain build's block sizes if the launcher's
/// flags have changed the kernels.
llvm::Expected<int> assembleKeepingBlockSizes(const Job &Ptxas,
                                              llvm::ArrayRef<Job> Jobs,
                                              const ScratchFolder &Scratch);

} // namespace warpheat

#endif
