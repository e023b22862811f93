#ifndef WARPHEAT_CPU_AMDGPU_RECORDS_H
#define WARPHEAT_CPU_AMDGPU_RECORDS_H

#include "abi/Amdgpu.h"
#include "cpu/run/Launch.h"

namespace warpheat::cpu::amdgpu {

/// What HIP would have written for a launch.
struct Records {
  abi::HiddenArguments Hidden;
  abi::DispatchPacket Packet;

  /// For a barrier across the grid.
  struct {
    void *AcrossDevices;
    uint32_t GridNumber;
    uint32_t NumGrids;
    uint64_t ThreadsBefore;
    uint64_t Threads;
    uint32_t Barrier[2];
    uint32_t Blocks;
  } Grid;

  void describe(const Launch &Job);
};

} // namespace warpheat::cpu::amdgpu

#endif
