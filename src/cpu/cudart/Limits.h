// The device's limits. They are an H100's, where the CPU device has no limit of
// its own.

#ifndef WARPHEAT_CPU_CUDART_LIMITS_H
#define WARPHEAT_CPU_CUDART_LIMITS_H

#include "cpu/run/Thread.h"

namespace warpheat::cpu {

constexpr Extent MaxBlockSize = {1024, 1024, 64};
constexpr Extent MaxGridSize = {INT32_MAX, 65535, 65535};
constexpr unsigned MaxThreadsPerMultiprocessor = 2048;
constexpr unsigned MaxBlocksPerMultiprocessor = 32;
constexpr unsigned RegistersPerMultiprocessor = 65536;
constexpr unsigned SharedPerMultiprocessor = 228 << 10;
constexpr unsigned ReservedSharedPerBlock = 1 << 10;
constexpr unsigned DefaultSharedPerBlock = 48 << 10;
/// An AMD GPU's limit, which a kernel gets without opting in.
constexpr unsigned AmdSharedPerBlock = 64 << 10;
constexpr unsigned MaxSharedPerBlock =
    SharedPerMultiprocessor - ReservedSharedPerBlock;

constexpr Extent MaxTexture2D = {131072, 65536, 0};
constexpr Extent MaxTexture3D = {16384, 16384, 16384};
constexpr Extent MaxDeepTexture3D = {8192, 8192, 32768};
/// The largest side of mipmaps, layers, cubemaps, gathers and 1-D surfaces.
constexpr unsigned MaxTextureSide = 32768;
constexpr unsigned MaxTextureLayers = 2048;
constexpr unsigned MaxPitchedTextureHeight = 65000;
constexpr unsigned MaxTexturePitch = 2097120;
constexpr uint64_t MaxLinearTexels = 1 << 30;
constexpr uint64_t MaxLinearTextureBytes = uint64_t{1} << 32;
constexpr unsigned TextureAlignment = 512;
constexpr unsigned TexturePitchAlignment = 32;

inline bool fits(Extent Size, Extent Max) {
  return Size.count() != 0 && Size.X <= Max.X && Size.Y <= Max.Y &&
         Size.Z <= Max.Z;
}

} // namespace warpheat::cpu

#endif
