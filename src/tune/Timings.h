#ifndef WARPHEAT_TUNE_TIMINGS_H
#define WARPHEAT_TUNE_TIMINGS_H

#include "profile/Profile.h"

namespace warpheat {

/// The names of some candidates, by kernel.
using Selection = std::map<std::string, std::vector<std::string>>;
/// By kernel, and then by candidate.
using Verdicts = std::map<std::string, std::map<std::string, Verdict>>;

/// Launches of one kernel that the same variants may take, and what each of
/// those would need for them all.
struct LaunchKind {
  uint64_t Launches = 0;
  /// Zero if they were not timed.
  uint64_t GenericNs = 0;
  std::map<std::string, uint64_t> ByVariant;
  /// Tells the processes of a run apart, and so its inputs.
  unsigned Process = 0;
};

/// By kernel. Rehearsals and whole runs both give these.
using Timings = std::map<std::string, std::vector<LaunchKind>>;

/// Notes that a run with these failed.
inline void drop(const Selection &Tried, llvm::StringRef Failure,
                 Verdicts &Found) {
  for (const auto &[Kernel, Names] : Tried)
    for (const std::string &Name : Names)
      Found[Kernel][Name] = {.Outcome = Verdict::Dropped,
                             .Reason = Failure.split('\n').first.str()};
}

} // namespace warpheat

#endif
