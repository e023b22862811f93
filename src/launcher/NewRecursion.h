#ifndef WARPHEAT_LAUNCHER_NEWRECURSION_H
#define WARPHEAT_LAUNCHER_NEWRECURSION_H

#include "launcher/Job.h"
#include "support/Files.h"

namespace warpheat {

/// After \p Step, one of \p Jobs, has run: names the functions that call
/// themselves where the plain build has a loop. A counter after the call does
/// that, and a GPU's stack is small.
llvm::Error reportNewRecursion(const Job &Step, llvm::ArrayRef<Job> Jobs,
                               const ScratchFolder &Scratch);

} // namespace warpheat

#endif
