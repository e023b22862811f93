// What <gpuintrin.h> lacks. Each GPU triple has a file that defines these.

#ifndef WARPHEAT_DEVICE_TARGET_H
#define WARPHEAT_DEVICE_TARGET_H

#include <stdint.h>

namespace warpheat {
/// The mask of the lanes below this one.
uint64_t lowerLanes();
} // namespace warpheat

extern "C" {
uint32_t __warpheat_multiprocessor();
uint32_t __warpheat_add_if(uint32_t Word, bool Holds, uint32_t Amount);
/// One instruction; the plugin calls it only for GPUs that have it.
uint32_t __warpheat_sum_in_hardware(uint64_t Lanes, uint32_t Value);
}

#endif
