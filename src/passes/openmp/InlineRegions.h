#ifndef WARPHEAT_PASSES_OPENMP_INLINEREGIONS_H
#define WARPHEAT_PASSES_OPENMP_INLINEREGIONS_H

#include "llvm/IR/PassManager.h"

namespace warpheat {

/// Inlines OpenMP's parallel regions into the SPMD kernels that start them. The
/// code then needs Warpheat's device runtime.
void inlineRegions(llvm::Module &M, llvm::FunctionPassManager &Simplify,
                   llvm::FunctionAnalysisManager &FAM);

} // namespace warpheat

#endif
