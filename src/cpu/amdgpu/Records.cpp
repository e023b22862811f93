#include "cpu/amdgpu/Records.h"

#include "cpu/amdgpu/HostCalls.h"

namespace warpheat::cpu::amdgpu {

void Records::describe(const Launch &Job) {
  /// The state of the device's malloc starts as zeros.
  alignas(4096) static char Heap[256 << 10];
  const auto [X, Y, Z] = Job.BlockSize;
  const Extent Blocks = Job.GridSize;
  auto Short = [](uint32_t Size) { return static_cast<uint16_t>(Size); };
  Hidden = {.Blocks = {Blocks.X, Blocks.Y, Blocks.Z},
            .BlockSize = {Short(X), Short(Y), Short(Z)},
            .Dimensions = 3,
            .HostCalls = hostCallBuffer(),
            .MultigridSync = Job.GridBarrier ? &Grid : nullptr,
            .Heap = Heap,
            .DynamicSharedBytes = Job.DynamicSharedBytes};
  Packet = {.Dimensions = 3,
            .BlockSize = {Short(X), Short(Y), Short(Z)},
            .GridSize = {Blocks.X * X, Blocks.Y * Y, Blocks.Z * Z}};
  Grid = {.NumGrids = 1,
          .Threads = Blocks.count() * Job.BlockSize.count(),
          .Blocks = static_cast<uint32_t>(Blocks.count())};
}

} // namespace warpheat::cpu::amdgpu
