#ifndef WARPHEAT_LAUNCHER_PLAINREPLAY_H
#define WARPHEAT_LAUNCHER_PLAINREPLAY_H

#include "launcher/Job.h"
#include "support/Files.h"

namespace warpheat {

/// Reruns \p Step as the plain build would, after the compiles that feed it.
/// Returns what it printed.
llvm::Expected<std::string> replayPlain(Job Step, llvm::ArrayRef<Job> Jobs,
                                        const ScratchFolder &Scratch);

/// Where a replay writes in place of \p Output.
std::string plainOutput(llvm::StringRef Output, const ScratchFolder &Scratch);

/// Runs one such step, and returns what it printed.
llvm::Expected<std::string> runPlainStep(const Command &Words,
                                         const ScratchFolder &Scratch);

} // namespace warpheat

#endif
