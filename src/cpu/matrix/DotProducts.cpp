// A tensor core does not add products one by one. It takes the exact products
// and the addend, aligns them all to the largest exponent among them, cuts each
// off 25 bits below that, and adds what is left. Only then is the sum rounded:
// toward zero for f32, and to nearest for f16. So
//
//   1 + 2^-26 + 2^-26 + ... + 2^-26
//
// is 1 however many terms it has. A product's exponent is the sum of its
// factors' exponents, even if their significands multiply to 2 or more.
//
// PTX leaves all of this open, and other GPUs differ. These rules were measured
// on an H200, as were the ways in which ptxas builds the other instructions.

#include "cpu/matrix/DotProducts.h"

#include "cpu/run/Rounding.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

using namespace llvm;

namespace warpheat::cpu::matrix {

static constexpr int BitsKept = 25;
/// Terms are aligned to this exponent if all of theirs are smaller.
static constexpr int LeastExponent = -133;

double dotInOneStep(const Real *Row, const Real *Column, unsigned Length,
                    Real Addend, const ElementType &SumType) {
  int Largest = std::max(Addend.Exponent, LeastExponent);
  double Unaligned = Addend.Value;
  for (unsigned I = 0; I < Length; ++I) {
    Largest = std::max(Largest, Row[I].Exponent + Column[I].Exponent);
    Unaligned += Row[I].Value * Column[I].Value;
  }
  if (!std::isfinite(Unaligned))
    return Unaligned;
  const double Scale = powerOfTwo(BitsKept - Largest);
  auto Units = static_cast<int64_t>(Addend.Value * Scale);
  for (unsigned I = 0; I < Length; ++I)
    Units += static_cast<int64_t>(Row[I].Value * Column[I].Value * Scale);
  const double Sum =
      SumType.round(static_cast<double>(Units) * powerOfTwo(Largest - BitsKept),
                    SumType.Width == 16 ? RoundingMode::NearestTiesToEven
                                        : RoundingMode::TowardZero);
  // A zero is never negative.
  return Sum == 0 ? 0 : Sum;
}

double dotInTwoSteps(const Real *Row, const Real *Column, unsigned Length,
                     Real Addend, const ElementType &SumType) {
  const unsigned Half = Length / 2;
  const double Sum = dotInOneStep(Row, Column, Half, Addend, SumType);
  return dotInOneStep(Row + Half, Column + Half, Half, Real::of(Sum, SumType),
                      SumType);
}

/// The first step uses the lower two bytes of each register, and the second the
/// upper two. An ordinary addition then adds the addend.
double dotOfBytes(const Real *Row, const Real *Column, unsigned Length,
                  Real Addend, const ElementType &SumType) {
  SmallVector<Real, 32> Left;
  SmallVector<Real, 32> Right;
  for (const unsigned First : {0, 2})
    for (unsigned I = First; I < Length; I += 4) {
      Left.append(Row + I, Row + I + 2);
      Right.append(Column + I, Column + I + 2);
    }
  return Addend.Value + dotInTwoSteps(Left.data(), Right.data(), Length,
                                      Real::of(0, SumType), SumType);
}

/// A GPU runs this on its ordinary f32 units, where a product of halves is
/// exact.
double dotInQuadPair(const Real *Row, const Real *Column, unsigned /*Length*/,
                     Real Addend, const ElementType &SumType) {
  auto Term = [&](unsigned I) {
    return static_cast<float>(Row[I].Value * Column[I].Value);
  };
  const auto FloatAddend = static_cast<float>(Addend.Value);
  if (SumType.Width == 16)
    return (Term(0) + Term(1) + FloatAddend) + (Term(2) + Term(3));
  // Starting from zero loses the sign of a sum of negative zeros.
  return 0.0F + Term(0) + Term(1) + Term(2) + Term(3) + FloatAddend;
}

double dotOfDoubles(const double *Row, const double *Column, unsigned Length,
                    double Addend, RoundingMode Mode) {
  constexpr uint64_t Quiet = uint64_t{1} << 51;
  constexpr uint64_t Invalid = 0xfff8000000000000;
  for (unsigned I = 0; I < Length; ++I) {
    const double Sum = Mode == RoundingMode::NearestTiesToEven
                           ? std::fma(Row[I], Column[I], Addend)
                           : calls::computeRounded(calls::FloatOp::Fma, Mode,
                                                   Row[I], Column[I], Addend);
    if (!std::isnan(Sum)) {
      Addend = Sum;
      continue;
    }
    // With several NaNs, the host may not propagate the same one as the GPU.
    const double Sources[] = {Column[I], Addend, Row[I],
                              std::bit_cast<double>(Invalid)};
    const double *First =
        find_if(Sources, [](double Source) { return std::isnan(Source); });
    Addend = std::bit_cast<double>(std::bit_cast<uint64_t>(*First) | Quiet);
  }
  return Addend;
}

} // namespace warpheat::cpu::matrix
