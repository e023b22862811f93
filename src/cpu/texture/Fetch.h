#ifndef WARPHEAT_CPU_TEXTURE_FETCH_H
#define WARPHEAT_CPU_TEXTURE_FETCH_H

#include "cpu/texture/Texture.h"

namespace warpheat::cpu::texture {

// NOLINTNEXTLINE(performance-enum-size): a Fetch consists of 32-bit words.
enum class FetchKind : uint32_t {
  /// Reads the texel that has these integer coordinates.
  Indices,
  /// These three sample the texture, and differ in how they choose the level.
  Base,
  Level,
  Gradients,
  /// Returns one channel of each texel that a bilinear filter would blend.
  Gather
};

struct Geometry {
  uint32_t Axes = 1;
  uint32_t IsLayered = 0;
  uint32_t IsCube = 0;
};

/// One tex or tld4 instruction. Generated code fills it in, word by word.
struct Fetch {
  FetchKind Kind = FetchKind::Base;
  Geometry Shape;
  /// The channel to gather.
  uint32_t Channel = 0;
  uint32_t Layer = 0;
  std::array<float, 3> Coordinates = {};
  /// The offsets in whole texels, or the coordinates if they are integers.
  std::array<int32_t, 3> Offsets = {};
  float Level = 0;
  /// The gradients of the coordinates.
  std::array<float, 3> AlongX = {};
  std::array<float, 3> AlongY = {};
  Channels Result = {};
};

Channels fetch(const Texture &From, const Fetch &Request);

/// Returns the mipmap level to sample, in 256ths.
int levelOfDetail(const Texture &From, const Fetch &Request);

/// Returns the name of an unsupported feature that \p Request needs, or null.
const char *findUnsupported(const Texture &From, const Fetch &Request);

} // namespace warpheat::cpu::texture

#endif
