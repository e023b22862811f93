#ifndef WARPHEAT_CPU_PTX_MATRIX_H
#define WARPHEAT_CPU_PTX_MATRIX_H

#include "cpu/ptx/Translator.h"

namespace warpheat::cpu::ptx {

/// Translates wmma, mma, ldmatrix, stmatrix or movmatrix.
void translateMatrix(Translator &T);

/// Returns PTX for a matrix intrinsic, or "" for any other intrinsic.
std::string ptxForMatrixIntrinsic(const llvm::Function &Intrinsic);

} // namespace warpheat::cpu::ptx

#endif
