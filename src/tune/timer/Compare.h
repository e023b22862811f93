#ifndef WARPHEAT_TUNE_TIMER_COMPARE_H
#define WARPHEAT_TUNE_TIMER_COMPARE_H

#include "tune/TimerProtocol.h"
#include "tune/timer/Digest.h"

#include <span>
#include <vector>

namespace warpheat {

/// The memory that a launch leaves, region by region.
using Result = std::vector<Digest>;

/// Compares a variant's result with those of some runs of the generic kernel.
/// \p OrderMatters is as in KernelEffects.
Likeness compare(const Result &Variant, std::span<const Result> Generic,
                 bool OrderMatters);

} // namespace warpheat

#endif
