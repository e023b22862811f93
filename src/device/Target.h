// What <gpuintrin.h> lacks. Each GPU triple has a file that defines these.

#ifndef WARPHEAT_DEVICE_TARGET_H
#define WARPHEAT_DEVICE_TARGET_H

#include <gpuintrin.h>
#include <stdint.h>

using Slot = __gpu_global uint64_t;

namespace warpheat {
/// Returns the mask of the lanes below this one.
uint64_t lowerLanes();
uint64_t threadsInGrid();
} // namespace warpheat

extern "C" {
// Counters.cpp defines these two.
uint32_t __warpheat_rank(uint64_t Lanes);
void __warpheat_add(Slot *To, uint64_t Amount);

uint32_t __warpheat_multiprocessor();
/// Adds \p Amount, which is the result of a warp vote or a warp sum.
void __warpheat_add_for_warp(Slot *To, uint32_t Amount);
/// Adds the number of active lanes for which \p Taken holds, in one atomic.
void __warpheat_add_lanes(Slot *To, bool Taken);
uint32_t __warpheat_add_if(uint32_t Word, bool Holds, uint32_t Amount);
/// Sums \p Value over \p Lanes without shuffles. The plugin calls this only for
/// GPUs that support it.
uint32_t __warpheat_sum_in_hardware(uint64_t Lanes, uint32_t Value);
}

#endif
