// The texture unit does not filter in IEEE arithmetic. It blends integers as
// 16-bit fractions. It blends floats in fixed point too: the four texels of a
// footprint are aligned to the largest, which costs the others their low bits,
// and the sum is rounded once, to the precision of the texture's own format.
//
// NVIDIA documents none of this. The rules here give the results that were
// recorded from a GPU of compute capability 9.0, in tests/lit/cpu/textures.cu.

#include "cpu/texture/Texels.h"

#include "llvm/ADT/APFloat.h"

#include <algorithm>
#include <cmath>
#include <cstring>

using namespace llvm;

namespace warpheat::cpu::texture {
namespace {

/// How floats of one format are blended.
struct Precision {
  /// Of the result, with its leading one.
  int ResultBits;
  /// How many bits a texel keeps below the largest one's leading bit.
  int AlignedBits;
  int LeastExponent;
};

} // namespace

static constexpr Precision Single = {24, 27, -126};
static constexpr Precision Half = {11, 14, -14};
static constexpr Precision Srgb = {11, 7, -126};

/// The linear value of each sRGB code, in 65536ths.
static constexpr uint32_t SrgbTable[256] = {0};

static int64_t codeOf(const Format &Texel, const char *Bytes,
                      unsigned Channel) {
  auto Read = [&](auto Code) -> int64_t {
    std::memcpy(&Code, Bytes + (Channel * sizeof(Code)), sizeof(Code));
    return Texel.Kind == Format::Signed ? SignExtend64(Code, Texel.ChannelBits)
                                        : Code;
  };
  if (Texel.ChannelBits == 32)
    return Read(uint32_t{});
  return Texel.ChannelBits == 16 ? Read(uint16_t{}) : Read(uint8_t{});
}

static bool isNormalized(const Texture &From) {
  return From.Settings.readMode == cudaReadModeNormalizedFloat;
}

/// The last of two or four channels is alpha, which is always linear.
static bool isSrgb(const Texture &From, unsigned Channel) {
  return From.Settings.sRGB && isNormalized(From) &&
         From.Texel.Kind == Format::Unsigned && From.Texel.ChannelBits == 8 &&
         (Channel == 0 || Channel + 1 < From.Texel.NumChannels);
}

static int largestCode(const Format &Texel) {
  return (1 << (Texel.ChannelBits - (Texel.Kind == Format::Signed))) - 1;
}

static float normalize(int64_t Code, int Largest) {
  return std::max(static_cast<float>(Code) / static_cast<float>(Largest), -1.F);
}

/// Unlike the host's conversion, this leaves a signalling NaN as it is.
static float widenHalf(uint32_t Bits) {
  const uint32_t Sign = (Bits & 0x8000) << 16;
  const uint32_t Magnitude = (Bits & 0x7fff) << 13;
  if ((Bits & 0x7c00) == 0x7c00)
    return bit_cast<float>(Sign | 0x7f800000 | Magnitude);
  return bit_cast<float>(Sign | Magnitude) * 0x1p112F;
}

static float valueOf(const Texture &From, int64_t Code, unsigned Channel) {
  if (From.Texel.Kind == Format::Float)
    return From.Texel.ChannelBits == 16 ? widenHalf(Code)
                                        : bit_cast<float, uint32_t>(Code);
  return isSrgb(From, Channel) ? static_cast<float>(SrgbTable[Code]) / 65536
                               : normalize(Code, largestCode(From.Texel));
}

Channels readTexel(const Texture &From, const char *Bytes) {
  Channels Result = {};
  for (unsigned C = 0; C < From.Texel.NumChannels; ++C) {
    const int64_t Code = codeOf(From.Texel, Bytes, C);
    Result[C] = From.Texel.Kind == Format::Float || isNormalized(From)
                    ? bit_cast<uint32_t>(valueOf(From, Code, C))
                    : Code;
  }
  return Result;
}

static float blendIntegers(const Format &Texel, ArrayRef<Footprint> Footprints,
                           unsigned Channel) {
  int64_t Sum = 0;
  for (const Footprint &Square : Footprints)
    for (const auto &[Bytes, Weight] : Square)
      Sum += Weight * codeOf(Texel, Bytes, Channel);
  const bool IsSigned = Texel.Kind == Format::Signed;
  const int Largest = IsSigned ? INT16_MAX : UINT16_MAX;
  if (Texel.ChannelBits == 16)
    return normalize((Sum + 128) >> 8, Largest);
  // These stretch 255 * 256 and 127 * 256 to the largest 16-bit codes.
  return normalize(
      Sum + (IsSigned ? (((Sum >> 4) * 257) + 1024) >> 11 : (Sum + 128) >> 8),
      Largest);
}

/// Returns 2 to the power of \p Exponent.
static double power(int Exponent) {
  return bit_cast<double>(static_cast<uint64_t>(Exponent + 1023) << 52);
}

static int exponentOf(double Value, Precision Kept) {
  return std::max(static_cast<int>((bit_cast<uint64_t>(Value) >> 52) & 0x7ff) -
                      1023,
                  Kept.LeastExponent);
}

static float blendFloats(const Texture &From, ArrayRef<Footprint> Footprints,
                         unsigned Channel) {
  const bool IsHalf = From.Texel.ChannelBits == 16;
  const bool IsSrgb = From.Texel.ChannelBits == 8;
  Precision Kept = IsHalf ? Half : Single;
  if (IsSrgb)
    Kept = Srgb;
  // Starting from -0 keeps the sign of a sum of negative zeros.
  double Total = -0.0;
  for (const Footprint &Square : Footprints) {
    std::array<float, 4> Values = {};
    int Exponent = Kept.LeastExponent;
    for (const auto [Texel, Value] : zip(Square, Values)) {
      if (Texel.Weight == 0)
        continue;
      const int64_t Code = codeOf(From.Texel, Texel.Bytes, Channel);
      Value = valueOf(From, Code, Channel);
      if (std::fpclassify(Value) == FP_SUBNORMAL)
        Value = std::copysign(0.F, Value);
      // Each eight sRGB codes share the exponent of the last.
      Exponent = std::max(
          Exponent,
          exponentOf(IsSrgb ? valueOf(From, Code | 7, Channel) : Value, Kept));
    }
    const double Unit = power(Exponent - Kept.AlignedBits);
    for (const auto [Texel, Value] : zip(Square, Values))
      if (Texel.Weight != 0)
        Total += std::trunc(Value / Unit) * Unit * Texel.Weight / One;
  }
  if (std::isnan(Total))
    return IsHalf ? widenHalf(0x7fff) : bit_cast<float>(0x7fffffff);
  const double Unit = power(exponentOf(Total, Kept) - Kept.ResultBits + 1);
  const auto Rounded = static_cast<float>(std::round(Total / Unit) * Unit);
  return std::fpclassify(Rounded) == FP_SUBNORMAL ? std::copysign(0.F, Rounded)
                                                  : Rounded;
}

Channels blend(const Texture &From, ArrayRef<Footprint> Footprints) {
  Channels Result = {};
  for (unsigned C = 0; C < From.Texel.NumChannels; ++C)
    Result[C] =
        bit_cast<uint32_t>(From.Texel.Kind == Format::Float || isSrgb(From, C)
                               ? blendFloats(From, Footprints, C)
                               : blendIntegers(From.Texel, Footprints, C));
  return Result;
}

static int64_t encode(const Texture &Into, float Colour, unsigned Channel) {
  const Format &Texel = Into.Texel;
  if (Texel.Kind == Format::Float && Texel.ChannelBits == 16) {
    APFloat Narrow(Colour);
    bool Inexact = false;
    Narrow.convert(APFloat::IEEEhalf(), RoundingMode::TowardZero, &Inexact);
    return Narrow.bitcastToAPInt().getSExtValue();
  }
  // An integer texture takes the colour's bits, not its value.
  if (!isNormalized(Into))
    return bit_cast<uint32_t>(Colour);
  const double Value =
      std::isnan(Colour)
          ? 0
          : std::clamp(Colour, Texel.Kind == Format::Signed ? -1.F : 0.F, 1.F);
  if (isSrgb(Into, Channel))
    return std::lround(255 *
                       (Value <= 0.0031308
                            ? 12.92 * Value
                            : (1.055 * std::pow(Value, 1 / 2.4)) - 0.055));
  // The colour is cut to four more bits than a code has, and ties round down.
  const int64_t Largest = largestCode(Texel);
  const int64_t Scale = 16 * (Largest + 1);
  const auto Fixed =
      static_cast<int64_t>(std::abs(Value) * static_cast<double>(Scale));
  const int64_t Code = ((Fixed * Largest) + (Scale / 2) - 1) / Scale;
  return Value < 0 ? -Code : Code;
}

void encodeBorder(Texture &Into) {
  const size_t Bytes = Into.Texel.ChannelBits / 8;
  for (unsigned C = 0; C < Into.Texel.NumChannels; ++C) {
    const int64_t Code = encode(Into, Into.Settings.borderColor[C], C);
    std::memcpy(&Into.Border[C * Bytes], &Code, Bytes);
  }
}

} // namespace warpheat::cpu::texture
