// An H100's, where the CPU device has no limit of its own.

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
/// An AMD GPU's, which needs no asking.
constexpr unsigned AmdSharedPerBlock = 64 << 10;
constexpr unsigned MaxSharedPerBlock =
    SharedPerMultiprocessor - ReservedSharedPerBlock;

inline bool fits(Extent Size, Extent Most) {
  return Size.count() != 0 && Size.X <= Most.X && Size.Y <= Most.Y &&
         Size.Z <= Most.Z;
}

} // namespace warpheat::cpu

#endif
