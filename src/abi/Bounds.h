// The bytes that a launch can reach through a pointer depend on its arguments
// and its grid. So a variant comes with a short list of steps in interval
// arithmetic, which its guard runs at each launch. The compiler writes them
// (passes/variants/Bounds.cpp), and runs those whose inputs it knows.
//
// An interval holds every value that an integer of the kernel may have, read as
// signed. Where arithmetic may wrap, or is not understood, the result is every
// value of its type. So no step fails; the range only gets too wide to be of
// use.

#ifndef WARPHEAT_ABI_BOUNDS_H
#define WARPHEAT_ABI_BOUNDS_H

#include "abi/Launches.h"

namespace warpheat::abi {

/// An interval that includes both of its ends.
struct Interval {
  int64_t Low;
  int64_t High;

  /// Returns the range of a signed integer with that many bits.
  static constexpr Interval all(unsigned Bits) {
    return {INT64_MIN >> (64 - Bits), INT64_MAX >> (64 - Bits)};
  }
  bool operator==(const Interval &) const = default;
  constexpr bool isPoint() const { return Low == High; }
  constexpr bool contains(Interval Inner) const {
    return Low <= Inner.Low && Inner.High <= High;
  }
};

enum class BoundOp : uint8_t {
  Constant,
  Field,
  Add,
  Subtract,
  Multiply,
  /// Divide and Remainder serve both signed and unsigned numbers, since their
  /// result is unknown if an operand may be negative.
  Divide,
  Remainder,
  /// An arithmetic shift. The right operand is a constant.
  ShiftRight,
  And,
  /// The value is either of the two operands.
  Either,
  /// The next five narrow the left operand by a comparison that is known to
  /// hold.
  AtMost,
  AtLeast,
  AtMostUnsigned,
  AtLeastUnsigned,
  NotEqual,
  /// The left operand is a guessed range for a loop's variable, and the right
  /// one is the variable's next value under that guess. If the guess contains
  /// the next value, it holds in every iteration.
  Invariant
};

struct BoundStep {
  Interval Constant;
  Field Of;
  /// The operands, as indices of earlier steps.
  uint16_t Left;
  uint16_t Right;
  BoundOp Op;
  /// The width of the result.
  uint8_t Bits;
  uint32_t Unused;
};

constexpr unsigned MaxBoundSteps = 512;

namespace bounds {

constexpr Interval Unknown = Interval::all(64);

constexpr int64_t minimum(int64_t A, int64_t B) { return A < B ? A : B; }
constexpr int64_t maximum(int64_t A, int64_t B) { return A < B ? B : A; }

constexpr Interval either(Interval A, Interval B) {
  return {minimum(A.Low, B.Low), maximum(A.High, B.High)};
}

constexpr Interval add(Interval A, Interval B) {
  return __builtin_add_overflow(A.Low, B.Low, &A.Low) ||
                 __builtin_add_overflow(A.High, B.High, &A.High)
             ? Unknown
             : A;
}

constexpr Interval subtract(Interval A, Interval B) {
  return __builtin_sub_overflow(A.Low, B.High, &A.Low) ||
                 __builtin_sub_overflow(A.High, B.Low, &A.High)
             ? Unknown
             : A;
}

constexpr Interval scale(Interval A, int64_t Factor) {
  return __builtin_mul_overflow(A.Low, Factor, &A.Low) ||
                 __builtin_mul_overflow(A.High, Factor, &A.High)
             ? Unknown
             : Interval{minimum(A.Low, A.High), maximum(A.Low, A.High)};
}

constexpr Interval bitwiseAnd(Interval A, Interval B) {
  if (A.isPoint() && B.isPoint())
    return {A.Low & B.Low, A.Low & B.Low};
  if (B.Low < 0)
    return A.Low < 0 ? Unknown : Interval{0, A.High};
  const bool KeepsLowBits =
      B.isPoint() && (B.Low & (static_cast<uint64_t>(B.Low) + 1)) == 0;
  if (KeepsLowBits && (A.Low & ~B.Low) == (A.High & ~B.Low))
    return {A.Low & B.Low, A.High & B.Low};
  return {0, A.Low < 0 ? B.High : minimum(A.High, B.High)};
}

/// Intersects \p A with the range from \p Low to \p High. If nothing is left,
/// the code behind the comparison does not run, so any value will do.
constexpr Interval narrow(Interval A, int64_t Low, int64_t High) {
  const Interval Common = {maximum(A.Low, Low), minimum(A.High, High)};
  return Common.Low <= Common.High ? Common : Interval{A.Low, A.Low};
}

constexpr Interval exclude(Interval A, Interval B) {
  if (A.isPoint() || !B.isPoint())
    return A;
  return {A.Low + (A.Low == B.Low), A.High - (A.High == B.Low)};
}

constexpr Interval compute(BoundOp Op, Interval A, Interval B) {
  const bool CanDivide = A.Low >= 0 && B.Low > 0;
  switch (Op) {
  case BoundOp::Add:
    return add(A, B);
  case BoundOp::Subtract:
    return subtract(A, B);
  case BoundOp::Multiply:
    return either(scale(A, B.Low), scale(A, B.High));
  case BoundOp::Divide:
    return CanDivide ? Interval{A.Low / B.High, A.High / B.Low} : Unknown;
  case BoundOp::Remainder:
    if (CanDivide && A.isPoint() && B.isPoint())
      return {A.Low % B.Low, A.Low % B.Low};
    return CanDivide ? Interval{0, minimum(A.High, B.High - 1)} : Unknown;
  case BoundOp::ShiftRight:
    return {A.Low >> B.Low, A.High >> B.Low};
  case BoundOp::And:
    return bitwiseAnd(A, B);
  case BoundOp::Either:
    return either(A, B);
  case BoundOp::AtMost:
    return narrow(A, INT64_MIN, B.High);
  case BoundOp::AtLeast:
    return narrow(A, B.Low, INT64_MAX);
  case BoundOp::AtMostUnsigned:
    return B.Low >= 0 ? narrow(A, 0, B.High) : A;
  case BoundOp::AtLeastUnsigned:
    if (B.High < 0)
      return narrow(A, B.Low, -1);
    return A.Low >= 0 && B.Low >= 0 ? narrow(A, B.Low, INT64_MAX) : A;
  case BoundOp::NotEqual:
    return exclude(A, B);
  case BoundOp::Invariant:
    return A.contains(B) ? A : Unknown;
  default:
    return Unknown;
  }
}

} // namespace bounds

/// Returns the result of a step that has two operands.
constexpr Interval apply(const BoundStep &Step, Interval Left, Interval Right) {
  const Interval Exact = bounds::compute(Step.Op, Left, Right);
  const Interval OfType = Interval::all(Step.Bits);
  if (Exact.isPoint()) {
    const unsigned Above = 64 - Step.Bits;
    const int64_t Wrapped = (Exact.Low << Above) >> Above;
    return {Wrapped, Wrapped};
  }
  return OfType.contains(Exact) ? Exact : OfType;
}

} // namespace warpheat::abi

#endif
