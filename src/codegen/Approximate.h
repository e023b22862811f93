#ifndef WARPHEAT_CODEGEN_APPROXIMATE_H
#define WARPHEAT_CODEGEN_APPROXIMATE_H

#include "llvm/IR/Function.h"

namespace warpheat::codegen {

/// Notes which operands of approximate instructions are constants in nvcc's
/// code. Call it before \p F is optimized.
void markOriginalConstants(llvm::Function &F);

/// Hides their other constant operands from ptxas. Call it after the last
/// optimization.
void hideNewConstants(llvm::Function &F);

} // namespace warpheat::codegen

#endif
