#ifndef WARPHEAT_PASSES_TARGET_LOOPALIGNMENT_H
#define WARPHEAT_PASSES_TARGET_LOOPALIGNMENT_H

#include "llvm/IR/PassManager.h"

namespace warpheat {

/// Raises the alignment of the accesses whose pointers advance with a loop.
struct AlignLoopAccesses : llvm::PassInfoMixin<AlignLoopAccesses> {
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &FAM);
};

} // namespace warpheat

#endif
