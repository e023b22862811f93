// APFloat knows these formats too, but would take most of a product's time.

#include "cpu/matrix/Elements.h"

#include "llvm/Support/MathExtras.h"

#include <cmath>

using namespace llvm;

namespace warpheat::cpu::matrix {

static constexpr ElementType Types[] = {
    {"b1", 1},          {"s4", 4},           {"u4", 4},
    {"s8", 8},          {"u8", 8},           {"s32", 32},
    {"e4m3", 8, 4, 3},  {"e5m2", 8, 5, 2},   {"f16", 16, 5, 10},
    {"bf16", 16, 8, 7}, {"tf32", 32, 8, 10}, {"f32", 32, 8, 23},
    {"f64", 64, 11, 52}};

const ElementType *ElementType::find(StringRef Name) {
  for (const ElementType &Type : Types)
    if (Type.Name == Name)
      return &Type;
  return nullptr;
}

int32_t ElementType::toInteger(uint32_t Bits) const {
  return Name.front() == 's' ? SignExtend32(Bits, Width)
                             : static_cast<int32_t>(Bits);
}

double ElementType::toReal(uint32_t Bits) const {
  const unsigned Unused = Width - 1 - ExponentBits - FractionBits;
  // bf16, tf32 and f32 are the upper bits of a float.
  if (ExponentBits == 8)
    return std::bit_cast<float>(Bits >> Unused << (23 - FractionBits));
  const int Sign = 1 - (2 * static_cast<int>(Bits >> (Width - 1)));
  const int One = 1 << FractionBits;
  const int Top = (1 << ExponentBits) - 1;
  const int Biased = static_cast<int>(Bits >> FractionBits) & Top;
  const int Fraction = static_cast<int>(Bits) & (One - 1);
  // An e4m3 has no infinity, and only its largest fraction is a NaN.
  if (Biased == Top && (Name != "e4m3" || Fraction == One - 1))
    return Fraction == 0 ? static_cast<double>(Sign) * INFINITY : NAN;
  const int Exponent = minExponent() + std::max(Biased - 1, 0);
  return Sign * powerOfTwo(Exponent - static_cast<int>(FractionBits)) *
         (Biased != 0 ? One + Fraction : Fraction);
}

double ElementType::round(double Value, RoundingMode Mode) const {
  if (!std::isfinite(Value))
    return Value;
  const int LastBit = std::max(exponentOf(Value), minExponent()) -
                      static_cast<int>(FractionBits);
  const double Units = Value * powerOfTwo(-LastBit);
  const double RoundedUnits = Mode == RoundingMode::TowardZero
                                  ? static_cast<int32_t>(Units)
                                  : std::rint(Units);
  const double Rounded = RoundedUnits * powerOfTwo(LastBit);
  return exponentOf(Rounded) > 1 - minExponent() ? Rounded * INFINITY : Rounded;
}

uint32_t ElementType::fromReal(double Value) const {
  if (std::isnan(Value))
    return maxUIntN(Width - 1);
  if (Width == 32)
    return std::bit_cast<uint32_t>(static_cast<float>(Value));
  const double Magnitude =
      std::abs(round(Value, RoundingMode::NearestTiesToEven));
  const uint32_t Sign = std::signbit(Value) ? 1 << (Width - 1) : 0;
  if (std::isinf(Magnitude))
    return Sign | maxUIntN(ExponentBits) << FractionBits;
  const int Exponent = std::max(exponentOf(Magnitude), minExponent());
  const auto Significand = static_cast<uint32_t>(
      Magnitude * powerOfTwo(static_cast<int>(FractionBits) - Exponent));
  // The significand's leading one carries into the exponent field.
  return Sign | (((Exponent - minExponent()) << FractionBits) + Significand);
}

} // namespace warpheat::cpu::matrix
