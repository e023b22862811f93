#ifndef WARPHEAT_PASSES_TARGET_PACKEDLOADS_H
#define WARPHEAT_PASSES_TARGET_PACKEDLOADS_H

#include "llvm/IR/PassManager.h"

namespace warpheat {

/// Makes one load of the narrow loads whose results are only put together.
struct JoinPackedLoads : llvm::PassInfoMixin<JoinPackedLoads> {
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &FAM);
};

} // namespace warpheat

#endif
