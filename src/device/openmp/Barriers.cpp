// Barriers, and the constructs that pick one thread.

#include "Team.h"

namespace warpheat::openmp {

/// Each warp's first lane counts its arrival, and waits until the count reaches
/// the next multiple of the number of warps.
[[gnu::noinline]] static void syncInSoftware(uint32_t Threads) {
  const uint64_t Lanes = firstLanes(lanesAmong(Threads));
  __scoped_atomic_thread_fence(__ATOMIC_RELEASE, __MEMORY_SCOPE_WRKGRP);
  __gpu_sync_lane(Lanes);
  if (__gpu_lane_id() == 0) {
    const uint32_t Warps = warpsOf(Threads);
    const uint32_t Before = __scoped_atomic_fetch_add(
        &Arrivals, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
    const uint32_t Start = Before - (Before % Warps);
    while (__scoped_atomic_load_n(&Arrivals, __ATOMIC_RELAXED,
                                  __MEMORY_SCOPE_WRKGRP) -
               Start <
           Warps)
      ;
  }
  __gpu_sync_lane(Lanes);
  __scoped_atomic_thread_fence(__ATOMIC_ACQUIRE, __MEMORY_SCOPE_WRKGRP);
}

[[gnu::always_inline]] void syncRegion() {
  const uint32_t Threads = numThreads();
  if (Threads == 1)
    return;
  if (Threads == blockThreads())
    __gpu_sync_threads();
  else if (!trySyncFirst(Threads))
    syncInSoftware(Threads);
  // These stores change nothing, but let the optimizer know the values after
  // the barrier.
  RegionThreads = Threads;
  Levels[hardwareThread()] = 1;
}

extern "C" {

void __kmpc_barrier(const Ident *, int32_t) { syncRegion(); }

void __kmpc_flush(const Ident *) {
  __scoped_atomic_thread_fence(__ATOMIC_SEQ_CST, __MEMORY_SCOPE_DEVICE);
}

int32_t __kmpc_masked(const Ident *, int32_t, int32_t Filter) {
  return static_cast<int32_t>(threadNumber()) == Filter;
}
int32_t __kmpc_master(const Ident *, int32_t) { return threadNumber() == 0; }
int32_t __kmpc_single(const Ident *, int32_t) { return threadNumber() == 0; }
void __kmpc_end_masked(const Ident *, int32_t) {}
void __kmpc_end_master(const Ident *, int32_t) {}
void __kmpc_end_single(const Ident *, int32_t) {}
}

} // namespace warpheat::openmp
