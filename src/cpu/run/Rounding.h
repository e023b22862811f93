// Floating-point operations with a rounding that LLVM's instructions lack.

#ifndef WARPHEAT_CPU_RUN_ROUNDING_H
#define WARPHEAT_CPU_RUN_ROUNDING_H

#include "llvm/ADT/APFloat.h"

namespace warpheat::cpu::calls {

enum class FloatOp : uint8_t { Add, Subtract, Multiply, Divide, Fma, Sqrt };

template <typename T>
T computeRounded(FloatOp Op, llvm::RoundingMode Mode, T A, T B, T C);

/// These two functions return the bits of the result.
uint64_t narrowRounded(double Value, const llvm::fltSemantics *To,
                       llvm::RoundingMode Mode);
uint64_t convertRounded(uint64_t Integer, bool Signed,
                        const llvm::fltSemantics *To, llvm::RoundingMode Mode);

} // namespace warpheat::cpu::calls

#endif
