// What <gpuintrin.h> lacks. Each GPU triple has a file that defines these.

#ifndef WARPHEAT_DEVICE_OPENMP_TARGET_H
#define WARPHEAT_DEVICE_OPENMP_TARGET_H

#include "Abi.h"

namespace warpheat::openmp {

/// Unlike __gpu_sync_threads, lets threads wait at different instructions.
void syncBlock();
/// Waits for the block's first \p Threads threads. False, at once, if the GPU
/// has no barrier for those.
bool trySyncFirst(uint32_t Threads);

/// The value of the lane that is \p Distance above; anything if there is none.
int32_t shuffleDown(uint64_t Lanes, int32_t Value, int32_t Distance);

/// For a thread that spins.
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
