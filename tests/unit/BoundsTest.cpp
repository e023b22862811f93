#include "abi/Bounds.h"

#include <gtest/gtest.h>

#include <vector>

using warpheat::abi::BoundOp;
using warpheat::abi::Interval;

/// With so few bits, every interval and every value can be tried.
static constexpr unsigned Bits = 4;

static int64_t wrap(int64_t Value) { return ((Value + 8) & 15) - 8; }
static int64_t asUnsigned(int64_t Value) { return Value & 15; }

/// Returns the results that \p Op can have in a kernel, signed or unsigned.
static std::vector<int64_t> resultsOf(BoundOp Op, int64_t A, int64_t B) {
  auto If = [&](bool Holds) {
    return Holds ? std::vector{A} : std::vector<int64_t>();
  };
  switch (Op) {
  case BoundOp::Add:
    return {A + B};
  case BoundOp::Subtract:
    return {A - B};
  case BoundOp::Multiply:
    return {A * B};
  // A division by zero may give anything.
  case BoundOp::Divide:
    return B == 0 ? std::vector<int64_t>{-8, 7}
                  : std::vector{A / B, asUnsigned(A) / asUnsigned(B)};
  case BoundOp::Remainder:
    return B == 0 ? std::vector<int64_t>{-8, 7}
                  : std::vector{A % B, asUnsigned(A) % asUnsigned(B)};
  case BoundOp::And:
    return {A & B};
  case BoundOp::Either:
    return {A, B};
  case BoundOp::AtMost:
    return If(A <= B);
  case BoundOp::AtLeast:
    return If(A >= B);
  case BoundOp::AtMostUnsigned:
    return If(asUnsigned(A) <= asUnsigned(B));
  case BoundOp::AtLeastUnsigned:
    return If(asUnsigned(A) >= asUnsigned(B));
  default:
    return If(A != B);
  }
}

static bool holdsEveryResult(BoundOp Op, Interval Left, Interval Right) {
  const Interval Computed = apply({.Op = Op, .Bits = Bits}, Left, Right);
  for (int64_t A = Left.Low; A <= Left.High; ++A)
    for (int64_t B = Right.Low; B <= Right.High; ++B)
      for (const int64_t Result : resultsOf(Op, A, B))
        if (!Computed.contains({wrap(Result), wrap(Result)}))
          return false;
  return true;
}

TEST(Bounds, AnIntervalHoldsEveryResult) {
  std::vector<Interval> Intervals;
  for (int64_t Low = -8; Low < 8; ++Low)
    for (int64_t High = Low; High < 8; ++High)
      Intervals.push_back({Low, High});
  for (const BoundOp Op :
       {BoundOp::Add, BoundOp::Subtract, BoundOp::Multiply, BoundOp::Divide,
        BoundOp::Remainder, BoundOp::And, BoundOp::Either, BoundOp::AtMost,
        BoundOp::AtLeast, BoundOp::AtMostUnsigned, BoundOp::AtLeastUnsigned,
        BoundOp::NotEqual})
    for (const Interval Left : Intervals)
      for (const Interval Right : Intervals)
        ASSERT_TRUE(holdsEveryResult(Op, Left, Right))
            << static_cast<int>(Op) << ": " << Left.Low << ".." << Left.High
            << " and " << Right.Low << ".." << Right.High;
}

TEST(Bounds, AnOverflowOf64BitsGivesAnyValue) {
  constexpr Interval Large = {INT64_MAX - 1, INT64_MAX};
  for (const BoundOp Op : {BoundOp::Add, BoundOp::Multiply})
    EXPECT_TRUE(apply({.Op = Op, .Bits = 64}, Large, Interval{0, 2})
                    .contains(Interval::all(64)));
}

TEST(Bounds, AGuessHoldsOnlyIfTheNextIterationKeepsIt) {
  const warpheat::abi::BoundStep Invariant = {.Op = BoundOp::Invariant,
                                              .Bits = 32};
  EXPECT_EQ(apply(Invariant, {0, 99}, {1, 99}).High, 99);
  EXPECT_EQ(apply(Invariant, {0, 99}, {1, 100}).High, INT32_MAX);
}
