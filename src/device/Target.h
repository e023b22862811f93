// What <gpuintrin.h> lacks. Each GPU triple has a file that defines these.

#ifndef WARPHEAT_DEVICE_TARGET_H
#define WARPHEAT_DEVICE_TARGET_H

#include <stdint.h>

namespace warpheat {
/// The mask of the lanes below this one.
uint64_t lowerLanes();
uint64_t threadsInGrid();
/// \p Amount, in a form that an atomic takes as this lane's alone.
uint32_t asLanesOwn(uint32_t Amount);
} // namespace warpheat

extern "C" {
uint32_t __warpheat_multiprocessor();
uint32_t __warpheat_add_if(uint32_t Word, bool Holds, uint32_t Amount);
/// Without shuffles; the plugin calls it only for GPUs that can.
uint32_t __warpheat_sum_in_hardware(uint64_t Lanes, uint32_t Value);
}

#endif
