#ifndef WARPHEAT_PASSES_TARGET_PTXDIVISIONS_H
#define WARPHEAT_PASSES_TARGET_PTXDIVISIONS_H

#include "llvm/IR/PassManager.h"

namespace warpheat {

/// Turns PTX's integer divisions by a constant into LLVM's.
struct ExpandPtxDivisions : llvm::PassInfoMixin<ExpandPtxDivisions> {
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &FAM);
};

} // namespace warpheat

#endif
