#ifndef WARPHEAT_PASSES_COUNT_CALLHAZARDS_H
#define WARPHEAT_PASSES_COUNT_CALLHAZARDS_H

#include "passes/target/GpuTarget.h"

#include "llvm/ADT/DenseSet.h"

namespace warpheat {

/// The functions that cannot keep counts in registers until they return.
class CallHazards {
public:
  CallHazards(llvm::Module &M, const GpuTarget &Target);

  /// Returns why \p F cannot count in registers, or "" if it can.
  llvm::StringRef reasonFor(const llvm::Function &F) const;
  /// Returns false if some blocks of a launch may be cancelled, and so never
  /// enter \p Kernel.
  bool runsEveryBlock(const llvm::Function &Kernel) const {
    return !MayCancelBlocks.contains(&Kernel);
  }

private:
  /// A thread that exits would lose the counts in its registers.
  llvm::DenseSet<const llvm::Function *> MayEndThread;
  /// Saved counts would enlarge every frame, and the stack has a fixed size.
  llvm::DenseSet<const llvm::Function *> MayRecurse;
  llvm::DenseSet<const llvm::Function *> MayCancelBlocks;
};

} // namespace warpheat

#endif
