#include "cpu/run/Rounding.h"

#include <cfenv>
#include <cmath>

using namespace llvm;

namespace warpheat::cpu::calls {

template <typename T> static T compute(FloatOp Op, T A, T B, T C) {
  switch (Op) {
  case FloatOp::Add:
    return A + B;
  case FloatOp::Subtract:
    return A - B;
  case FloatOp::Multiply:
    return A * B;
  case FloatOp::Divide:
    return A / B;
  case FloatOp::Fma:
    return std::fma(A, B, C);
  case FloatOp::Sqrt:
    return std::sqrt(A);
  }
  llvm_unreachable("no such operation");
}

static int hostMode(RoundingMode Mode) {
  if (Mode == RoundingMode::TowardZero)
    return FE_TOWARDZERO;
  return Mode == RoundingMode::TowardPositive ? FE_UPWARD : FE_DOWNWARD;
}

/// Uses the host's FPU for speed, since libdevice's expf calls this function.
/// The volatile copies keep the arithmetic between the two changes of mode.
template <typename T>
T computeRounded(FloatOp Op, RoundingMode Mode, T A, T B, T C) {
  std::ignore = std::fesetround(hostMode(Mode));
  const volatile T First = A;
  const volatile T Result = compute<T>(Op, First, B, C);
  std::ignore = std::fesetround(FE_TONEAREST);
  return Result;
}

template float computeRounded(FloatOp, RoundingMode, float, float, float);
template double computeRounded(FloatOp, RoundingMode, double, double, double);

uint64_t narrowRounded(double Value, const fltSemantics *To,
                       RoundingMode Mode) {
  APFloat Result(Value);
  bool Inexact = false;
  Result.convert(*To, Mode, &Inexact);
  return Result.bitcastToAPInt().getZExtValue();
}

uint64_t convertRounded(uint64_t Integer, bool Signed, const fltSemantics *To,
                        RoundingMode Mode) {
  APFloat Result(*To);
  Result.convertFromAPInt(APInt(64, Integer), Signed, Mode);
  return Result.bitcastToAPInt().getZExtValue();
}

} // namespace warpheat::cpu::calls
