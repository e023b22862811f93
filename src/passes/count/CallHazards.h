#ifndef WARPHEAT_PASSES_COUNT_CALLHAZARDS_H
#define WARPHEAT_PASSES_COUNT_CALLHAZARDS_H

#include "passes/target/GpuTarget.h"

#include "llvm/ADT/DenseSet.h"

namespace warpheat {

/// The functions that cannot keep counts in registers until they return.
class CallHazards {
public:
  CallHazards(llvm::Module &M, const GpuTarget &Target);

  /// Why \p F cannot, or empty if it can.
  llvm::StringRef reasonFor(const llvm::Function &F) const;
  bool mayEndThread(const llvm::Function &F) const {
    return MayEndThread.contains(&F);
  }
  /// False if some blocks of a launch may be cancelled, and so never enter it.
  bool runsEveryBlock(const llvm::Function &Kernel) const {
    return !MayCancelBlocks.contains(&Kernel);
  }

private:
  /// The counts would be lost.
  llvm::DenseSet<const llvm::Function *> MayEndThread;
  /// The counts would deepen every frame of a stack that has a fixed size.
  llvm::DenseSet<const llvm::Function *> MayRecurse;
  llvm::DenseSet<const llvm::Function *> MayCancelBlocks;
};

} // namespace warpheat

#endif
