#ifndef WARPHEAT_PASSES_VARIANTS_PARTINGS_H
#define WARPHEAT_PASSES_VARIANTS_PARTINGS_H

#include "passes/variants/Lockstep.h"

#include "llvm/ADT/SetVector.h"

namespace warpheat {

/// The blocks after a branch that each thread runs by itself.
struct Detour {
  llvm::SmallVector<llvm::BasicBlock *> Blocks;
  /// Where they are together again.
  llvm::BasicBlock *Join;
};

/// Where the threads of an ensemble differ, and where their paths may part.
struct Partings {
  /// What each thread must have, or do, for itself.
  llvm::SetVector<llvm::Value *> Varying;
  /// By the block that branches. At any other branch that varies, the threads
  /// can start again one by one.
  llvm::DenseMap<llvm::BasicBlock *, Detour> Detours;

  /// Also moves each value that outlives its block into a local variable, so
  /// that blocks can be copied in any number and order.
  static Partings of(const Ensemble &Threads, llvm::BasicBlock &Exit,
                     const GpuTarget &Target);
};

} // namespace warpheat

#endif
