#ifndef WARPHEAT_TUNE_TIMER_CUDABACKEND_H
#define WARPHEAT_TUNE_TIMER_CUDABACKEND_H

#include "tune/timer/ReplayBackend.h"

namespace warpheat {

/// Returns CUDA's backend, which saves and hashes memory on the GPU, and times
/// launches with CUPTI.
ReplayBackend &cudaBackend();

} // namespace warpheat

#endif
