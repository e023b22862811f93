#ifndef WARPHEAT_CPU_AMDGPU_AMDGPU_H
#define WARPHEAT_CPU_AMDGPU_AMDGPU_H

#include "llvm/IR/IRBuilder.h"

namespace warpheat::cpu {

/// Replaces AMDGPU intrinsics with code for the host.
void lowerAmdgpu(llvm::Function &F, unsigned WaveSize);

namespace amdgpu {
// Each of these functions emits code for \p Call and returns its value, or
// returns null if it does not handle that call.
llvm::Value *lowerLanes(llvm::IRBuilderBase &B, llvm::CallInst &Call,
                        unsigned WaveSize);
llvm::Value *lowerMath(llvm::IRBuilderBase &B, llvm::CallInst &Call);
} // namespace amdgpu

} // namespace warpheat::cpu

#endif
