#ifndef WARPHEAT_CPU_AMDGPU_RECORDS_H
#define WARPHEAT_CPU_AMDGPU_RECORDS_H

#include "abi/Amdgpu.h"
#include "cpu/run/Launch.h"

namespace warpheat::cpu::amdgpu {

/// The data that HIP's runtime writes for a kernel to read about its launch.
struct Records {
  abi::HiddenArguments Hidden;
  abi::DispatchPacket Packet;

  /// The state that a grid-wide barrier reads.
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
