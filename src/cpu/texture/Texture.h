// What a kernel knows of a texture or a surface.

#ifndef WARPHEAT_CPU_TEXTURE_TEXTURE_H
#define WARPHEAT_CPU_TEXTURE_TEXTURE_H

#include <array>
#include <cstdint>
#include <texture_types.h>
#include <vector>

namespace warpheat::cpu::texture {

/// Weights, positions between texels and levels of detail are all in 256ths.
constexpr int One = 256;
constexpr unsigned WidestTexel = 16;
constexpr unsigned CubeFaces = 6;

/// The four channels that a fetch returns, as floats or as integers.
using Channels = std::array<uint32_t, 4>;

struct Format {
  enum Number : uint8_t { Signed, Unsigned, Float };

  Number Kind = Unsigned;
  unsigned ChannelBits = 0;
  unsigned NumChannels = 0;

  unsigned bytes() const { return NumChannels * ChannelBits / 8; }
};

/// The texels of one mipmap level.
struct Image {
  char *Start = nullptr;
  /// An axis that the image lacks has size 1.
  std::array<int, 3> Size = {1, 1, 1};
  /// Each face of a cube counts as a layer.
  unsigned NumLayers = 1;
  size_t Pitch = 0;

  char *row(size_t Y, size_t Z, size_t Layer) const {
    return Start + (((((Layer * Size[2]) + Z) * Size[1]) + Y) * Pitch);
  }
};

/// Determines which fetches fit a texture. Fetches for 1-D, 2-D and layered 2-D
/// textures are interchangeable, and so are those for cubemaps with and without
/// layers.
enum class Layout : uint8_t { Linear, Flat, Layered1D, Volume, Cube };

struct Texture {
  bool IsSurface = false;
  Format Texel;
  Layout Shape = Layout::Flat;
  std::vector<Image> Levels;
  /// The width, height and depth that txq or suq gives.
  std::array<size_t, 3> ReportedSize = {};
  cudaResourceDesc Resource = {};
  cudaTextureDesc Settings = {};
  /// The settings of CUDA 11.8 have no field for this.
  bool IsSeamless = false;
  /// The border colour, stored as a texel is.
  std::array<char, WidestTexel> Border = {};

  bool givesFloats() const {
    return Texel.Kind == Format::Float ||
           Settings.readMode == cudaReadModeNormalizedFloat;
  }
  bool isMipmapped() const {
    return Resource.resType == cudaResourceTypeMipmappedArray;
  }
  bool blendsLevels() const {
    return isMipmapped() && Settings.mipmapFilterMode == cudaFilterModeLinear;
  }
};

} // namespace warpheat::cpu::texture

#endif
