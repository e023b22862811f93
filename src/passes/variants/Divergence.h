#ifndef WARPHEAT_PASSES_VARIANTS_DIVERGENCE_H
#define WARPHEAT_PASSES_VARIANTS_DIVERGENCE_H

#include "passes/variants/Lockstep.h"

#include "llvm/ADT/SetVector.h"

namespace warpheat {

/// The blocks after a divergent branch, which each thread runs by itself.
struct DivergentRegion {
  llvm::SmallVector<llvm::BasicBlock *> Blocks;
  /// The block in which the threads run in lockstep again.
  llvm::BasicBlock *Reconvergence;
};

/// Describes which values and branches differ among coarsened threads.
struct ThreadDivergence {
  /// The values and instructions that need a copy for each thread.
  llvm::SetVector<llvm::Value *> Varying;
  /// The divergent regions, by the block that branches. At any other varying
  /// branch, the threads can restart one by one.
  llvm::DenseMap<llvm::BasicBlock *, DivergentRegion> Regions;

  /// Analyzes the code. Also moves each value that outlives its block into a
  /// local variable, so that blocks can be copied in any number and order.
  static ThreadDivergence of(const CoarsenedThreads &Threads,
                             llvm::BasicBlock &Exit, const GpuTarget &Target);
};

} // namespace warpheat

#endif
