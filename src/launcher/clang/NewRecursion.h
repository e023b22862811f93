#ifndef WARPHEAT_LAUNCHER_CLANG_NEWRECURSION_H
#define WARPHEAT_LAUNCHER_CLANG_NEWRECURSION_H

#include "launcher/clang/Job.h"
#include "support/Files.h"

namespace warpheat {

/// Compiles again without counters in the functions that counters made
/// recursive, and reports them. A counter after a recursive call keeps Clang
/// from turning the call into a loop, and a GPU's stack is small. \p Compile is
/// one of \p Jobs, and has already run. Returns the exit status.
llvm::Expected<int> undoNewRecursion(const Job &Compile,
                                     llvm::ArrayRef<Job> Jobs,
                                     const ScratchFolder &Scratch);

} // namespace warpheat

#endif
