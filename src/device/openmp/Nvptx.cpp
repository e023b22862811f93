// CUDA's driver supplies malloc, free, and vprintf, which Clang lowers printf
// to.

#include "Target.h"

#include <gpuintrin.h>

extern "C" {
[[noreturn]] void __assertfail(const char *Condition, const char *File,
                               unsigned Line, const char *Function,
                               size_t CharacterSize);

[[gnu::weak]] void __assert_fail(const char *Condition, const char *File,
                                 unsigned Line, const char *Function) {
  __assertfail(Condition, File, Line, Function, 1);
}
}

namespace warpheat::openmp {

void syncBlock() { __nvvm_barrier_sync(0); }

bool trySyncFirst(uint32_t Threads) {
  if (Threads % __gpu_num_lanes() != 0)
    return false;
  __nvvm_barrier_sync_cnt(1, Threads);
  return true;
}

int32_t shuffleDown(uint64_t Lanes, int32_t Value, int32_t Distance) {
  return __nvvm_shfl_sync_down_i32(Lanes, Value, Distance, 31);
}

void pause() { asm volatile("nanosleep.u32 64;"); }

uint64_t ticks() { return __builtin_readsteadycounter(); }
uint64_t ticksPerSecond() { return 1000000000; }

/// This fails an assertion rather than trapping, since a trap would lose
/// printed output.
void fail(const char *Reason) {
  __assertfail(Reason, "OpenMP", 0, "the device runtime", 1);
}

} // namespace warpheat::openmp
