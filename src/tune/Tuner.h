#ifndef WARPHEAT_TUNE_TUNER_H
#define WARPHEAT_TUNE_TUNER_H

#include "profile/Profile.h"
#include "tune/KernelTimes.h"

#include <functional>

namespace warpheat {

/// Runs the user's workload once, with one way of building it.
using TimedRun = std::function<llvm::Expected<KernelTimes>()>;

/// A smaller speedup is within the noise between processes, or between days.
constexpr double MinSpeedup = 1.01;

/// How the median times of one kernel, or of all, compare.
struct TimeComparison {
  uint64_t Launches = 0;
  uint64_t VariantLaunches = 0;
  uint64_t BeforeNs = 0;
  uint64_t AfterNs = 0;
  /// The changed build is faster by more than the noise.
  bool Wins = false;
  /// More runs would not change Wins.
  bool IsSettled = false;

  double speedup() const { return verdict("").speedup(); }
  Verdict verdict(const char *Outcome) const {
    return {.Outcome = Outcome, .BeforeNs = BeforeNs, .AfterNs = AfterNs};
  }
  KernelResult result(const std::string &Kernel) const {
    return {.Name = Kernel,
            .Launches = Launches,
            .BeforeNs = BeforeNs,
            .AfterNs = AfterNs};
  }
};

/// Compares one kernel's times. The result is all zero if the first plain run
/// did not launch the kernel.
TimeComparison compareTimes(const std::string &Kernel,
                            llvm::ArrayRef<KernelTimes> Plain,
                            llvm::ArrayRef<KernelTimes> Changed);
std::vector<KernelResult> compareKernels(llvm::ArrayRef<KernelTimes> Plain,
                                         llvm::ArrayRef<KernelTimes> Changed);

/// How one candidate compares with the plain build.
struct Trial {
  /// Why the candidate was dropped. If this is set, no other member is.
  std::string Failure;
  TimeComparison Total;
  std::map<std::string, TimeComparison> Kernels;
};

struct Race {
  /// A trial for each candidate.
  std::vector<Trial> Trials;
  /// The index of the fastest candidate that wins.
  std::optional<size_t> Winner;
  /// Each kernel's times: before with the plain build, and after with the
  /// winner, or with the plain build if there is none.
  std::vector<KernelResult> Kernels;
};

/// A race has at most this many rounds.
constexpr unsigned RoundsPerRace = 5;

/// A race ends after two rounds if the nearest runs of the builds lie this far
/// apart. With more rounds, a smaller gap is enough.
constexpr double ClearGap = 0.1;
/// The gap for variants that have already won on the very same launches.
constexpr double ConfirmingGap = 0.01;

/// Times the plain build and each candidate in turn, round after round. Only a
/// failure of the plain build is an error.
llvm::Expected<Race> race(const TimedRun &Plain,
                          llvm::ArrayRef<TimedRun> Candidates,
                          double FirstGap = ClearGap);

} // namespace warpheat

#endif
