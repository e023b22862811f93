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

/// The grid's sizes, and then the block's.
using TimedShape = std::array<int64_t, 6>;
/// By kernel.
using Totals = std::map<std::string, std::map<TimedShape, Total>>;

/// Adds to this process's file with that suffix; see TimerProtocol.h.
void saveForTuner(const char *Suffix, const std::string &Text);
/// A line of "nanoseconds launches grid block name" for each shape of each.
void saveForTuner(const Totals &All);

} // namespace warpheat

#endif
