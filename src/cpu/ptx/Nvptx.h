#ifndef WARPHEAT_CPU_PTX_NVPTX_H
#define WARPHEAT_CPU_PTX_NVPTX_H

#include "llvm/IR/Function.h"

namespace warpheat::cpu {

namespace ptx {
constexpr unsigned WarpWidth = 32;
} // namespace ptx

/// Replaces inline PTX and NVVM intrinsics with code for the host.
void lowerNvptx(llvm::Function &F);

/// These functions return PTX for an intrinsic, with $0, $1... for its results
/// and then its arguments. They return "" for an intrinsic that they do not
/// know.
std::string ptxForIntrinsic(const llvm::Function &Intrinsic);
std::string ptxForTextureIntrinsic(const llvm::Function &Intrinsic);

} // namespace warpheat::cpu

#endif
