// Conversions for the formats that only tensor cores compute with.

#include "cpu/ptx/NarrowFloats.h"

#include "cpu/ptx/Modifiers.h"

#include <bit>
#include <cmath>

using namespace llvm;

namespace warpheat::cpu::ptx {

static constexpr unsigned UnusedTf32Bits = 13;

/// Returns the bits of \p Value in another format. A NaN has every bit set but
/// the sign.
static uint32_t narrow(float Value, const fltSemantics *To, RoundingMode Mode,
                       bool StaysFinite, bool StaysPositive) {
  APFloat Result(Value);
  if (Result.isNaN())
    return maxUIntN(APFloat::getSizeInBits(*To) - 1);
  const bool Negative = Result.isNegative();
  if (Negative && StaysPositive)
    return 0;
  bool Inexact = false;
  Result.convert(*To, Mode, &Inexact);
  if (StaysFinite && !Result.isFinite())
    Result = APFloat::getLargest(*To, Negative);
  return Result.bitcastToAPInt().getZExtValue();
}

static float widen(uint32_t Byte, const fltSemantics *From) {
  return APFloat(*From, APInt(8, Byte)).convertToFloat();
}

/// A GPU implements .rna with integer arithmetic, so its NaNs have different
/// bits from those of .rn.
static uint32_t roundAwayToTf32(uint32_t Bits, bool StaysFinite) {
  constexpr uint32_t Unit = 1 << UnusedTf32Bits;
  auto IsFinite = [&] { return std::isfinite(std::bit_cast<float>(Bits)); };
  Bits += IsFinite() ? Unit / 2 : 0;
  Bits -= StaysFinite && !IsFinite() ? Unit : 0;
  return Bits & -Unit;
}

bool translateNarrowConversion(Translator &T) {
  const StringRef Name = T.takeOneOf({"tf32", "e4m3x2", "e5m2x2"});
  if (Name.empty())
    return false;
  IRBuilderBase &B = T.B;
  const RoundingMode Mode = takeRounding(T);
  const bool StaysFinite = T.take("satfinite");
  const bool StaysPositive = T.take("relu");
  auto Narrow = [&](Value *Float, const fltSemantics &To) {
    return callHost(B, narrow, Float, &To, Mode, StaysFinite, StaysPositive);
  };
  Type *Wide = T.takeType().Bits;
  if (Name == "tf32") {
    T.write(T.take("rna")
                ? callHost(B, roundAwayToTf32, T.read32(1), StaysFinite)
                : B.CreateShl(
                      Narrow(T.read(1, B.getFloatTy()), APFloat::FloatTF32()),
                      UnusedTf32Bits));
    return true;
  }

  const fltSemantics &Byte =
      Name == "e4m3x2" ? APFloat::Float8E4M3FN() : APFloat::Float8E5M2();
  // The source's type is named last.
  const bool Widens =
      T.name().rfind(Name) > T.name().rfind("f16x2") && Wide->isVectorTy();
  const fltSemantics &To =
      Widens ? Wide->getScalarType()->getFltSemantics() : Byte;
  Value *Pair = B.getInt32(0);
  for (const uint64_t Half : {0, 1}) {
    Value *Source = nullptr;
    if (Widens)
      Source = callHost(B, widen,
                        B.CreateAnd(B.CreateLShr(T.read32(1), 8 * Half), 0xff),
                        &Byte);
    else if (Wide->isVectorTy())
      Source = B.CreateFPExt(B.CreateExtractElement(T.read(1, Wide), Half),
                             B.getFloatTy());
    else // The first source is the upper half.
      Source = T.read(2 - Half, B.getFloatTy());
    Pair = B.CreateOr(Pair, B.CreateShl(Narrow(Source, To),
                                        Half * APFloat::getSizeInBits(To)));
  }
  T.write(Pair);
  return true;
}

} // namespace warpheat::cpu::ptx
