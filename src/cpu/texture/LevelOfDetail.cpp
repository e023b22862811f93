// Chooses a mipmap level, from a number or from gradients.
//
// For gradients, the level is the base-2 logarithm of the longest step, in
// texels, from a pixel to one of its eight neighbours. The hardware estimates
// that with floats of ten significant bits and no square root: a vector's
// length is its longer component plus 11/32 of the shorter, and 11/16 stands
// for the 1/sqrt(2) that shortens a diagonal.

#include "cpu/texture/Fetch.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <cmath>

namespace warpheat::cpu::texture {

/// More levels than any texture has, in either direction.
static constexpr float FarthestLevel = 64;

static float scaled(float Level) {
  return std::isnan(Level)
             ? 0
             : std::clamp(Level, -FarthestLevel, FarthestLevel) * One;
}

static int toFixed(float Level) { return static_cast<int>(scaled(Level)); }

/// Returns the value of the last of a number's ten significant bits.
static double lastBit(double Value) {
  return Value == 0 ? 0x1p-200 : std::ldexp(1, std::ilogb(Value) - 9);
}

static double cutTo(double Value, double Unit) {
  return std::trunc(Value / Unit) * Unit;
}

static double cut(double Value) { return cutTo(Value, lastBit(Value)); }

/// Multiplies by adding a shifted copy of the gradient for each bit of the
/// size.
static double inTexels(float Gradient, unsigned Size) {
  const double Short =
      std::isnan(Gradient) ? 0 : cut(std::clamp(Gradient, -0x1p64F, 0x1p64F));
  const double Unit = lastBit(Short) / 8;
  const auto Copy = static_cast<unsigned>(std::abs(Short) / Unit);
  const unsigned Top = llvm::Log2_32(Size);
  unsigned Sum = 0;
  for (unsigned Shift = 0; Shift <= std::min(Top, 9U); ++Shift)
    if ((Size >> (Top - Shift)) & 1)
      Sum += Copy >> Shift;
  return std::copysign(cut(Sum + 7) * Unit * (1U << Top), Short);
}

static double add(double X, double Y) {
  const double Unit = std::max(lastBit(X), lastBit(Y)) / 2;
  return cut(cutTo(X, Unit) + cutTo(Y, Unit));
}

/// Multiplies by a constant between 1 and 2.
static double times(double Value, double Factor) {
  const double Unit = lastBit(Value);
  return cut(std::round(Value / Unit * Factor) * Unit);
}

static double length(double X, double Y) {
  const auto [Short, Long] = std::minmax({std::abs(X), std::abs(Y)});
  return cut(Long + (times(Short, 11. / 8) / 4));
}

static double diagonal(double X, double Y) {
  const auto [Short, Long] = std::minmax({std::abs(X), std::abs(Y)});
  return cut(times(Long, 11. / 8) + (times(Short, 121. / 64) / 4)) / 2;
}

/// The hardware looks the fraction up, by eight bits. This formula gives the
/// entries of its table.
static int logarithm(double Value) {
  if (Value == 0)
    return toFixed(-FarthestLevel);
  const int Exponent = std::ilogb(Value);
  const double Row = std::floor(std::ldexp(Value, 8 - Exponent));
  const auto Fraction =
      static_cast<int>(std::lround(One * std::log2((Row + 0.47) / One)));
  return (Exponent * One) + (Row == One ? 0 : std::min(Fraction, One - 1));
}

static int levelFromGradients(const Image &Base, const Fetch &Request) {
  const double Ux = inTexels(Request.AlongX[0], Base.Size[0]);
  const double Vx = inTexels(Request.AlongX[1], Base.Size[1]);
  const double Uy = inTexels(Request.AlongY[0], Base.Size[0]);
  const double Vy = inTexels(Request.AlongY[1], Base.Size[1]);
  return logarithm(std::max({length(Ux, Vx), length(Uy, Vy),
                             diagonal(add(Ux, Uy), add(Vx, Vy)),
                             diagonal(add(Ux, -Uy), add(Vx, -Vy))}));
}

/// In an anisotropic texture, the blend from one level to the next starts later
/// and ends sooner.
static int sharpenedLevel(const cudaTextureDesc &Settings, float Requested) {
  const int Quarters =
      std::min(5 + static_cast<int>(llvm::Log2_32(Settings.maxAnisotropy)), 8);
  const double Start = (One / 2.0) - (2.0 * One / Quarters);
  const int Level = toFixed(Requested) +
                    static_cast<int>(scaled(Settings.mipmapLevelBias) - Start);
  return (Level & -One) + std::min((Level & (One - 1)) * Quarters / 4, One);
}

static int unclampedLevel(const Texture &From, const Fetch &Request) {
  const int Bias = toFixed(From.Settings.mipmapLevelBias);
  if (Request.Kind == FetchKind::Gradients)
    return Bias + levelFromGradients(From.Levels.front(), Request);
  if (Request.Kind != FetchKind::Level)
    return 0;
  return From.Settings.maxAnisotropy > 1 && From.blendsLevels()
             ? sharpenedLevel(From.Settings, Request.Level)
             : Bias + toFixed(Request.Level);
}

int levelOfDetail(const Texture &From, const Fetch &Request) {
  const int Clamped =
      std::max(std::min(unclampedLevel(From, Request),
                        toFixed(From.Settings.maxMipmapLevelClamp)),
               toFixed(From.Settings.minMipmapLevelClamp));
  const int Level =
      std::clamp(Clamped, 0, static_cast<int>(From.Levels.size() - 1) * One);
  return From.blendsLevels() ? Level : (Level + (One / 2)) / One * One;
}

} // namespace warpheat::cpu::texture
