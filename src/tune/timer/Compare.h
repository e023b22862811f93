#ifndef WARPHEAT_TUNE_TIMER_COMPARE_H
#define WARPHEAT_TUNE_TIMER_COMPARE_H

#include "tune/TimerProtocol.h"
#include "tune/timer/Digest.h"

#include <span>
#include <vector>

namespace warpheat {

/// The hashes of the memory that a launch leaves, one for each region.
using MemoryState = std::vector<Digest>;

/// Compares a variant's result with those of some runs of the generic kernel.
/// \p OrderMatters is as in KernelEffects.
Agreement compare(const MemoryState &Variant,
                  std::span<const MemoryState> Generic, bool OrderMatters);

} // namespace warpheat

#endif
