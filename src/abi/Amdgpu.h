// The structures in which a kernel on an AMD GPU finds its launch parameters,
// as LLVM's AMDGPU guide lays them out.

#ifndef WARPHEAT_ABI_AMDGPU_H
#define WARPHEAT_ABI_AMDGPU_H

#include <stdint.h>

namespace warpheat::abi {

/// The implicit arguments that follow a kernel's own, since version 5 of the
/// code object.
struct HiddenArguments {
  uint32_t Blocks[3];
  uint16_t BlockSize[3];
  /// The size of the last block, if it is partial.
  uint16_t Remainder[3];
  uint64_t Unused[5];
  uint16_t Dimensions;
  void *PrintBuffer;
  void *HostCalls;
  void *MultigridSync;
  void *Heap;
  uint64_t Queues[2];
  uint32_t DynamicSharedBytes;
  uint32_t Rest[33];
};
static_assert(sizeof(HiddenArguments) == 256);

/// HSA's packet for a launch.
struct DispatchPacket {
  uint16_t Header;
  uint16_t Dimensions;
  uint16_t BlockSize[3];
  uint16_t Reserved;
  /// The grid's size in threads, not in blocks.
  uint32_t GridSize[3];
  uint32_t Rest[10];
};
static_assert(sizeof(DispatchPacket) == 64);

/// HIP aborts if a registered kernel is missing from the code for a GPU. So
/// each GPU's code has an empty kernel in place of each variant that only other
/// GPUs have. The host recognizes such a placeholder by this maximum block
/// size.
constexpr int PlaceholderThreads = 1;

} // namespace warpheat::abi

#endif
