#ifndef WARPHEAT_TUNE_TIMINGS_H
#define WARPHEAT_TUNE_TIMINGS_H

#include "profile/Profile.h"

namespace warpheat {

/// The names of some candidates, by kernel.
using Selection = std::map<std::string, std::vector<std::string>>;
/// The verdicts, by kernel and candidate.
using Verdicts = std::map<std::string, std::map<std::string, Verdict>>;

/// The launches of one kernel that pass the same guards, and their total time
/// with the generic kernel and with each of those variants.
struct LaunchKind {
  uint64_t Launches = 0;
  /// This is zero if the launches were not timed.
  uint64_t GenericNs = 0;
  std::map<std::string, uint64_t> ByVariant;
  /// Identifies the process within the run, and so the input.
  unsigned Process = 0;
};

/// Each kernel's times, from either rehearsals or whole runs.
using Timings = std::map<std::string, std::vector<LaunchKind>>;

/// Records that the candidates in \p Tried are dropped, since a run with them
/// failed.
inline void drop(const Selection &Tried, llvm::StringRef Failure,
                 Verdicts &AllVerdicts) {
  for (const auto &[Kernel, Names] : Tried)
    for (const std::string &Name : Names)
      AllVerdicts[Kernel][Name] = {.Outcome = Verdict::Dropped,
                                   .Reason = Failure.split('\n').first.str()};
}

} // namespace warpheat

#endif
