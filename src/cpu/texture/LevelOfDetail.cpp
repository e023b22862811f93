// Chooses a mipmap level, from a number or from gradients.

#include "cpu/texture/Fetch.h"

#include <algorithm>
#include <cmath>

namespace warpheat::cpu::texture {

/// More levels than any texture has, in either direction.
static constexpr float FarthestLevel = 64;

static int toFixed(float Level) {
  return std::isnan(Level)
             ? 0
             : static_cast<int>(
                   std::clamp(Level, -FarthestLevel, FarthestLevel) * One);
}

/// Returns the value of the last of a number's ten significant bits.
static double lastBit(double Value) {
  return Value == 0 ? 1 : std::ldexp(1, std::ilogb(Value) - 9);
}

static double cutTo(double Value, double Unit) {
  return std::trunc(Value / Unit) * Unit;
}

static double cut(double Value) { return cutTo(Value, lastBit(Value)); }

static double length(double X, double Y) {
  const auto [Short, Long] = std::minmax({std::abs(X), std::abs(Y)});
  return Long + (Short * 11 / 32);
}

static int levelFromGradients(const Image &Base, const Fetch &Request) {
  const double Ux = cut(Request.AlongX[0]) * Base.Size[0];
  const double Vx = cut(Request.AlongX[1]) * Base.Size[1];
  const double Uy = cut(Request.AlongY[0]) * Base.Size[0];
  const double Vy = cut(Request.AlongY[1]) * Base.Size[1];
  return toFixed(std::log2(std::max({length(Ux, Vx), length(Uy, Vy),
                                     length(Ux + Uy, Vx + Vy) * 11 / 16,
                                     length(Ux - Uy, Vx - Vy) * 11 / 16})));
}

int levelOfDetail(const Texture &From, const Fetch &Request) {
  const cudaTextureDesc &Settings = From.Settings;
  int Level = 0;
  if (Request.Kind != FetchKind::Base)
    Level = toFixed(Settings.mipmapLevelBias) +
            (Request.Kind == FetchKind::Level
                 ? toFixed(Request.Level)
                 : levelFromGradients(From.Levels.front(), Request));
  Level = std::min(std::max(Level, toFixed(Settings.minMipmapLevelClamp)),
                   toFixed(Settings.maxMipmapLevelClamp));
  Level = std::clamp(Level, 0, static_cast<int>(From.Levels.size() - 1) * One);
  return Settings.mipmapFilterMode == cudaFilterModeLinear
             ? Level
             : (Level + (One / 2)) / One * One;
}

} // namespace warpheat::cpu::texture
