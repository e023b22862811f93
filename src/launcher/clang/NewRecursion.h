#ifndef WARPHEAT_LAUNCHER_CLANG_NEWRECURSION_H
#define WARPHEAT_LAUNCHER_CLANG_NEWRECURSION_H

#include "launcher/clang/Job.h"
#include "support/Files.h"

namespace warpheat {

/// A counter after a recursive call keeps Clang from making a loop of it, and a
/// GPU's stack is small. After \p Step, one of \p Jobs, has run, this runs it
/// again without counters in any such function, and names those. Returns the
/// exit status.
llvm::Expected<int> undoNewRecursion(const Job &Step, llvm::ArrayRef<Job> Jobs,
                                     const ScratchFolder &Scratch);

} // namespace warpheat

#endif
