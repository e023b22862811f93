#ifndef WARPHEAT_TUNE_TUNER_H
#define WARPHEAT_TUNE_TUNER_H

#include "profile/Profile.h"
#include "tune/KernelTimes.h"

#include <functional>

namespace warpheat {

/// Runs the user's workload once, with one way of building it.
using TimedRun = std::function<llvm::Expected<KernelTimes>()>;

/// How one candidate compares with the plain build.
struct Trial {
  /// Why it was dropped; if set, nothing else is.
  std::string Failure;
  /// Of all kernels together.
  double Speedup = 1;
  /// Faster by more than the noise.
  bool Wins = false;
};

struct Race {
  /// One for each candidate.
  std::vector<Trial> Trials;
  /// The fastest of those that win.
  std::optional<size_t> Winner;
  /// Before is the plain build; after is the winner, or else the plain build.
  std::vector<KernelResult> Kernels;
};

constexpr unsigned RoundsPerRace = 5;

/// Times the plain build and each candidate in turn, round after round. Only a
/// failure of the plain build is an error.
llvm::Expected<Race> race(const TimedRun &Plain,
                          llvm::ArrayRef<TimedRun> Candidates);

} // namespace warpheat

#endif
