// What <gpuintrin.h> lacks. Each GPU triple has a file that defines these.

#ifndef WARPHEAT_DEVICE_OPENMP_TARGET_H
#define WARPHEAT_DEVICE_OPENMP_TARGET_H

#include "Abi.h"

namespace warpheat::openmp {

/// Unlike __gpu_sync_threads, lets threads wait at different instructions.
void syncBlock();
/// Waits for the block's first \p Threads threads. Returns false at once if the
/// GPU has no barrier for that subset.
bool trySyncFirst(uint32_t Threads);

/// Returns the value of the lane that is \p Distance above, or an unspecified
/// value if there is no such lane.
int32_t shuffleDown(uint64_t Lanes, int32_t Value, int32_t Distance);

/// Backs off briefly in a spin loop.
void pause();

uint64_t ticks();
uint64_t ticksPerSecond();

/// Ends the kernel with an error.
[[noreturn]] void fail(const char *Reason);

extern DeviceEnvironment Device asm("__omp_rtl_device_environment");

} // namespace warpheat::openmp

extern "C" {
void *malloc(size_t Bytes);
void free(void *Memory);
}

#endif
