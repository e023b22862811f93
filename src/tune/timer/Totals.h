#ifndef WARPHEAT_TUNE_TIMER_TOTALS_H
#define WARPHEAT_TUNE_TIMER_TOTALS_H

#include "abi/RunJob.h"

#include <array>
#include <cstdint>
#include <map>
#include <string>

namespace warpheat {

/// Returns what `optimize` asks of this process.
const abi::RunJobView &runJob();

struct Total {
  uint64_t Nanoseconds = 0;
  uint64_t Launches = 0;

  void add(uint64_t Elapsed) {
    Nanoseconds += Elapsed;
    ++Launches;
  }
};

/// The grid's dimensions, and then the block's.
using TimedShape = std::array<int64_t, 6>;
/// The totals, by kernel and shape.
using Totals = std::map<std::string, std::map<TimedShape, Total>>;

/// Appends \p Text to this process's file with that suffix; see
/// TimerProtocol.h.
void saveForTuner(const char *Suffix, const std::string &Text);
/// Appends a line "nanoseconds launches grid block name" for each shape of each
/// kernel.
void saveForTuner(const Totals &ByKernel);

} // namespace warpheat

#endif
