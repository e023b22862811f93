// What <gpuintrin.h> lacks. Each GPU triple has a file that defines these.

#ifndef WARPHEAT_DEVICE_TARGET_H
#define WARPHEAT_DEVICE_TARGET_H

#include <gpuintrin.h>
#include <stdint.h>

using Slot = __gpu_global uint64_t;

namespace warpheat {
/// The mask of the lanes below this one.
uint64_t lowerLanes();
uint64_t threadsInGrid();
} // namespace warpheat

extern "C" {
// From Counters.cpp.
uint32_t __warpheat_rank(uint64_t Lanes);
void __warpheat_add(Slot *To, uint64_t Amount);

uint32_t __warpheat_multiprocessor();
/// For the result of a vote or a sum.
void __warpheat_add_for_warp(Slot *To, uint32_t Amount);
/// Adds the number of active lanes for which \p Taken holds, in one atomic.
void __warpheat_add_lanes(Slot *To, bool Taken);
uint32_t __warpheat_add_if(uint32_t Word, bool Holds, uint32_t Amount);
/// Without shuffles; the plugin calls it only for GPUs that can.
uint32_t __warpheat_sum_in_hardware(uint64_t Lanes, uint32_t Value);
}

#endif
