// A team is a block. Only its outermost parallel region has more than one
// thread, and those are the block's first. So all that a thread must know of
// itself is how many regions it is in.
//
// In SPMD mode, every thread writes the team's variables, with the same values.
// That needs no barrier, and lets the optimizer forward the values to their
// readers, so that a simple kernel keeps none of this state. The variables are
// separate, so that each uses shared memory only in the kernels that read it.

#ifndef WARPHEAT_DEVICE_OPENMP_TEAM_H
#define WARPHEAT_DEVICE_OPENMP_TEAM_H

#include "Target.h"

#include <gpuintrin.h>

#define WARPHEAT_SHARED [[clang::loader_uninitialized]] __gpu_local

namespace warpheat::openmp {

constexpr unsigned MaxThreads = 1024;

extern __gpu_local Mode KernelMode;
extern __gpu_local bool MayNest;
extern LaunchEnvironment *__gpu_local Launch;
/// The number of threads in the outermost parallel region, while there is one.
extern __gpu_local uint32_t RegionThreads;
/// How many times that region's warps have arrived at a software barrier.
extern __gpu_local uint32_t Arrivals;
/// The wrapper that the workers are to run, or null when the kernel ends.
extern void *__gpu_local Work;
/// The bytes in use on the shared stack. Only the initial thread uses this.
extern __gpu_local uint32_t StackBytes;

// The settings that the team's sequential code has made, or zero for the
// defaults.
extern __gpu_local uint32_t RequestedThreads;
extern __gpu_local uint32_t RequestedSchedule;
extern __gpu_local int32_t RequestedChunk;

// These arrays are indexed by hardware thread.
extern __gpu_local uint8_t Levels[MaxThreads];
extern __gpu_local bool InFinalTask[MaxThreads];

inline uint32_t hardwareThread() { return __gpu_thread_id_x(); }
inline uint32_t blockThreads() { return __gpu_num_threads_x(); }
inline bool isSpmd() { return KernelMode != Mode::Generic; }
inline uint32_t level() { return Levels[hardwareThread()]; }

/// In generic mode, the initial thread has the last warp to itself.
inline uint32_t initialThread() {
  return isSpmd() ? 0 : (blockThreads() - 1) & ~(__gpu_num_lanes() - 1);
}

inline uint32_t threadLimit() {
  if (isSpmd())
    return blockThreads();
  return blockThreads() > __gpu_num_lanes() ? blockThreads() - __gpu_num_lanes()
                                            : 1;
}

inline uint32_t outermostThread() {
  return isSpmd() || RegionThreads > 1 ? hardwareThread() : 0;
}

// These two describe the innermost parallel region.
inline uint32_t numThreads() { return level() == 1 ? RegionThreads : 1; }
inline uint32_t threadNumber() { return level() == 1 ? outermostThread() : 0; }

inline bool isWholeWarpAmong(uint32_t Threads) {
  return (hardwareThread() | (__gpu_num_lanes() - 1)) < Threads;
}

/// Returns how many of this warp's lanes are among the block's first \p Threads
/// threads.
inline uint32_t lanesAmong(uint32_t Threads) {
  return isWholeWarpAmong(Threads) ? __gpu_num_lanes()
                                   : Threads % __gpu_num_lanes();
}

inline uint64_t firstLanes(uint32_t Lanes) {
  return ~uint64_t{0} >> (64 - Lanes);
}

inline uint32_t warpsOf(uint32_t Threads) {
  return (Threads + __gpu_num_lanes() - 1) / __gpu_num_lanes();
}

template <typename T> T least(T A, T B) { return A < B ? A : B; }
template <typename T> T greatest(T A, T B) { return A < B ? B : A; }

/// Waits for the threads of the innermost parallel region.
void syncRegion();

/// All threads of an SPMD kernel call this from its sequential code. Returns
/// true for the threads that are in the region.
bool enterSpmdRegion(uint32_t Threads);
void leaveSpmdRegion(uint32_t Threads);

/// Allocates from the heap, and ends the kernel with an error if the heap is
/// full.
void *allocate(size_t Bytes);

} // namespace warpheat::openmp

extern "C" {
bool __kmpc_kernel_parallel(void **Wrapper);
void __kmpc_kernel_end_parallel();
}

#endif
