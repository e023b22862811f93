#ifndef WARPHEAT_CODEGEN_UNROUNDED_H
#define WARPHEAT_CODEGEN_UNROUNDED_H

#include "llvm/IR/Function.h"

namespace warpheat::codegen {

/// Turns each multiply, add and subtract that may be fused into inline PTX.
void leaveFusingToPtxas(llvm::Function &F);

} // namespace warpheat::codegen

#endif
