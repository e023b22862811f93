#include "Target.h"

#include <gpuintrin.h>

/// Tells the code that reads a block's size where to look. libomptarget accepts
/// no code object before version 5, and later versions keep the size in the
/// same place.
extern "C" [[gnu::weak]] const __gpu_constant int __oclc_ABI_version = 500;

namespace warpheat::openmp {

void syncBlock() { __gpu_sync_threads(); }
bool trySyncFirst(uint32_t) { return false; }

int32_t shuffleDown(uint64_t Lanes, int32_t Value, int32_t Distance) {
  return static_cast<int32_t>(__gpu_shuffle_idx_u32(
      Lanes, (__gpu_lane_id() + Distance) % __gpu_num_lanes(), Value,
      __gpu_num_lanes()));
}

void pause() { __gpu_thread_suspend(); }

uint64_t ticks() { return __builtin_readsteadycounter(); }
uint64_t ticksPerSecond() { return Device.TicksPerSecond; }

void fail(const char *) { __builtin_trap(); }

extern "C" [[gnu::weak]] void __assert_fail(const char *Condition, const char *,
                                            unsigned, const char *) {
  fail(Condition);
}

} // namespace warpheat::openmp
