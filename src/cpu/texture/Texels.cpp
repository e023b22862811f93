// The texture unit does not filter in IEEE arithmetic. It blends integers as
// 16-bit fractions. It blends floats in fixed point too: the four texels of a
// footprint are aligned to the largest, which costs the others their low bits,
// and the sum is rounded once, to the precision of the texture's own format.
//
// NVIDIA documents none of this. The rules here give the results that were
// recorded from an H200, in tests/lit/cpu/textures.cu.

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
  /// The significant bits of the result, including the leading one.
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
static constexpr uint32_t SrgbTable[256] = {
    0,     20,    40,    60,    80,    100,   120,   140,   160,   180,   200,
    220,   240,   264,   288,   312,   340,   368,   396,   428,   460,   492,
    524,   560,   600,   636,   676,   720,   760,   804,   852,   896,   944,
    1000,  1048,  1104,  1160,  1216,  1272,  1328,  1392,  1456,  1520,  1584,
    1648,  1720,  1792,  1864,  1936,  2016,  2096,  2176,  2256,  2336,  2416,
    2496,  2592,  2688,  2768,  2864,  2960,  3056,  3152,  3264,  3360,  3456,
    3584,  3680,  3776,  3904,  4000,  4128,  4256,  4352,  4480,  4608,  4736,
    4864,  4992,  5120,  5248,  5408,  5536,  5664,  5824,  5952,  6112,  6240,
    6400,  6560,  6688,  6848,  7008,  7168,  7328,  7488,  7680,  7808,  8000,
    8192,  8320,  8512,  8704,  8896,  9088,  9280,  9472,  9664,  9856,  10048,
    10240, 10432, 10624, 10816, 11008, 11264, 11456, 11648, 11904, 12096, 12288,
    12544, 12736, 12992, 13184, 13440, 13696, 13888, 14144, 14400, 14656, 14848,
    15104, 15360, 15616, 15872, 16128, 16384, 16640, 16896, 17152, 17408, 17664,
    18048, 18304, 18560, 18816, 19072, 19456, 19712, 19968, 20224, 20608, 20864,
    21120, 21504, 21760, 22144, 22400, 22784, 23040, 23296, 23680, 24064, 24320,
    24704, 24960, 25344, 25600, 25984, 26368, 26752, 27008, 27392, 27776, 28032,
    28416, 28800, 29184, 29568, 29952, 30336, 30720, 30976, 31488, 31744, 32256,
    32512, 33024, 33280, 33792, 34048, 34560, 35072, 35328, 35840, 36096, 36608,
    37120, 37376, 37888, 38400, 38656, 39168, 39680, 39936, 40448, 40960, 41216,
    41728, 42240, 42752, 43264, 43520, 44032, 44544, 45056, 45568, 45824, 46336,
    46848, 47360, 47872, 48384, 48896, 49408, 49920, 50432, 50944, 51456, 51968,
    52480, 52992, 53504, 54016, 54528, 55040, 55552, 56064, 56576, 57088, 57600,
    58112, 58624, 59392, 59904, 60416, 60928, 61440, 61952, 62464, 62976, 64000,
    64512, 65024, 65536};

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
    Result[C] =
        From.givesFloats() ? bit_cast<uint32_t>(valueOf(From, Code, C)) : Code;
  }
  return Result;
}

static float blendIntegers(const Format &Texel, ArrayRef<Footprint> Footprints,
                           unsigned Channel) {
  int64_t Sum = 0;
  for (const Footprint &Square : Footprints)
    for (const WeightedTexel &Weighted : Square)
      Sum += Weighted.Weight * codeOf(Texel, Weighted.Bytes, Channel);
  const bool IsSigned = Texel.Kind == Format::Signed;
  const int Largest = IsSigned ? INT16_MAX : UINT16_MAX;
  if (Texel.ChannelBits == 16)
    return normalize((Sum + 128) >> 8, Largest);
  // The formulas scale 255 * 256 and 127 * 256 to the largest 16-bit codes.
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

/// Returns a footprint's weighted sum, and raises \p Largest to its exponent.
static double sumOf(const Texture &From, const Footprint &Square,
                    unsigned Channel, Precision Kept, int &Largest) {
  std::array<float, 4> Values = {};
  int Exponent = Kept.LeastExponent;
  for (const auto [Texel, Value] : zip(Square, Values)) {
    const int64_t Code = codeOf(From.Texel, Texel.Bytes, Channel);
    Value = valueOf(From, Code, Channel);
    if (std::fpclassify(Value) == FP_SUBNORMAL)
      Value = std::copysign(0.F, Value);
    // Each eight sRGB codes share the exponent of the last.
    const float Scale =
        isSrgb(From, Channel) ? valueOf(From, Code | 7, Channel) : Value;
    if (Texel.Weight != 0 && std::isfinite(Value))
      Exponent = std::max(Exponent, exponentOf(Scale, Kept));
  }
  Largest = std::max(Largest, Exponent);
  const double Unit = power(Exponent - Kept.AlignedBits);
  // The sum is -0 only if every texel is, so adding 0.0 turns a product of -0
  // into +0.
  double Sum = -0.0;
  for (const auto [Texel, Value] : zip(Square, Values))
    if (Texel.TakesPart)
      Sum += std::isnormal(Value)
                 ? (std::trunc(Value / Unit) * Unit * Texel.Weight / One) + 0.0
                 : Value;
  return Sum;
}

static float blendFloats(const Texture &From, ArrayRef<Footprint> Footprints,
                         unsigned Channel) {
  const bool IsHalf = From.Texel.ChannelBits == 16;
  Precision Kept = IsHalf ? Half : Single;
  if (isSrgb(From, Channel))
    Kept = Srgb;
  int Largest = Kept.LeastExponent;
  double Total = sumOf(From, Footprints.front(), Channel, Kept, Largest);
  for (const Footprint &Square : Footprints.drop_front()) {
    const double Sum = sumOf(From, Square, Channel, Kept, Largest);
    // The accumulator shifts by four bits at a time, and drops what falls off.
    const double LastBit = power(((Largest + 3) & ~3) - Kept.AlignedBits - 11);
    Total = (std::floor(Total / LastBit) + std::floor(Sum / LastBit)) * LastBit;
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
