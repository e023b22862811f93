#ifndef WARPHEAT_PASSES_VARIANTS_HARDWAREMEANING_H
#define WARPHEAT_PASSES_VARIANTS_HARDWAREMEANING_H

#include "passes/target/GpuTarget.h"

namespace warpheat {

/// Makes \p Copy mean to LLVM what its machine code does. Call it before
/// anything is assumed, and call finishVariants after the last optimization.
void giveHardwareMeaning(llvm::Function &Copy, const GpuTarget &Target);

/// Does the part of giveHardwareMeaning that must come before inlining, in a
/// compile that may inline more than the plain build does.
void protectFromInlining(llvm::Function &F, const GpuTarget &Target);

/// In a kernel with a programmatic dependency, no memory is read-only before
/// its wait. This removes the invariant mark from its loads, so that none moves
/// above the wait.
void keepLoadsAfterWait(llvm::Function &Copy, const GpuTarget &Target);

/// Declines if \p Copy has inline assembly that cannot be given the hardware's
/// meaning.
llvm::Error checkAssembly(llvm::Function &Copy, const GpuTarget &Target);

/// Prepares the functions that have the hardware's meaning for the back end.
void finishVariants(llvm::Module &M, const GpuTarget &Target);

} // namespace warpheat

#endif
