#ifndef WARPHEAT_TUNE_TIMER_CUDASTAGE_H
#define WARPHEAT_TUNE_TIMER_CUDASTAGE_H

#include "tune/timer/Stage.h"

namespace warpheat {

/// Saves and hashes memory on the GPU, and times launches with CUPTI.
Stage &cudaStage();

} // namespace warpheat

#endif
