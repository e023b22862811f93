// A kernel does not add to its module's counters, but to a copy that belongs to
// the host thread that runs it. Cores then do not fight over cache lines, and
// the counts of a launch that is stopped can be kept or left out as a whole.

#ifndef WARPHEAT_CPU_RUN_LAUNCHCOUNTS_H
#define WARPHEAT_CPU_RUN_LAUNCHCOUNTS_H

#include "cpu/run/Launch.h"

#include <vector>

namespace warpheat::cpu {

/// What one worker has counted in the current launch.
class LaunchCounts {
public:
  /// Returns room for the words of all \p Tables, one after another.
  uint64_t *prepare(llvm::ArrayRef<CounterTable> Tables);
  /// Adds the counts to their tables and clears them. Unless the launch
  /// \p RanToEnd, only tables that are updated directly get their counts.
  void commit(llvm::ArrayRef<CounterTable> Tables, bool RanToEnd);

private:
  std::vector<uint64_t> Words;
};

} // namespace warpheat::cpu

#endif
