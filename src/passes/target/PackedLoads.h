#ifndef WARPHEAT_PASSES_TARGET_PACKEDLOADS_H
#define WARPHEAT_PASSES_TARGET_PACKEDLOADS_H

#include "llvm/IR/PassManager.h"

namespace warpheat {

/// Joins narrow loads into one wide load, if their results are only combined.
struct JoinPackedLoads : llvm::PassInfoMixin<JoinPackedLoads> {
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &FAM);
};

} // namespace warpheat

#endif
