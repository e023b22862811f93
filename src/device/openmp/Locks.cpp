// Locks are words that threads spin on. For a critical construct, Clang has the
// threads of a team take turns, so lanes in lockstep never wait for each other.

#include "Team.h"

namespace warpheat::openmp {

static bool tryLock(uint32_t *Lock) {
  uint32_t Free = 0;
  if (!__scoped_atomic_compare_exchange_n(Lock, &Free, 1, /*Weak=*/false,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                          __MEMORY_SCOPE_DEVICE))
    return false;
  __scoped_atomic_thread_fence(__ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE);
  return true;
}

static void lock(uint32_t *Lock) {
  while (!tryLock(Lock))
    while (
        __scoped_atomic_load_n(Lock, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE))
      pause();
}

static void unlock(uint32_t *Lock) {
  __scoped_atomic_thread_fence(__ATOMIC_RELEASE, __MEMORY_SCOPE_DEVICE);
  __scoped_atomic_store_n(Lock, 0, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}

extern "C" {

void __kmpc_critical(const Ident *, int32_t, uint32_t *Name) { lock(Name); }
void __kmpc_critical_with_hint(const Ident *, int32_t, uint32_t *Name,
                               int32_t) {
  lock(Name);
}
void __kmpc_end_critical(const Ident *, int32_t, uint32_t *Name) {
  unlock(Name);
}

uint64_t __kmpc_warp_active_thread_mask() { return __gpu_lane_mask(); }
void __kmpc_syncwarp(uint64_t Lanes) { __gpu_sync_lane(Lanes); }

void omp_init_lock(uint32_t *Lock) { unlock(Lock); }
void omp_destroy_lock(uint32_t *) {}
void omp_set_lock(uint32_t *Lock) { lock(Lock); }
void omp_unset_lock(uint32_t *Lock) { unlock(Lock); }
int omp_test_lock(uint32_t *Lock) { return tryLock(Lock); }
}

} // namespace warpheat::openmp
