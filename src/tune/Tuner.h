#ifndef WARPHEAT_TUNE_TUNER_H
#define WARPHEAT_TUNE_TUNER_H

#include "profile/Profile.h"
#include "tune/KernelTimes.h"

#include <functional>

namespace warpheat {

/// Runs the user's workload once, with one way of building it.
using TimedRun = std::function<llvm::Expected<KernelTimes>()>;

/// Less than this is within what separate days and processes differ by.
constexpr double MinSpeedup = 1.01;

/// How the median times of one kernel, or of all, compare.
struct Margin {
  uint64_t Launches = 0;
  uint64_t VariantLaunches = 0;
  uint64_t BeforeNs = 0;
  uint64_t AfterNs = 0;
  /// Faster by more than the noise.
  bool Wins = false;
  /// More runs would not change that.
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

/// All zero if the first plain run did not launch the kernel.
Margin marginOf(const std::string &Kernel, llvm::ArrayRef<KernelTimes> Plain,
                llvm::ArrayRef<KernelTimes> Changed);
std::vector<KernelResult> compareKernels(llvm::ArrayRef<KernelTimes> Plain,
                                         llvm::ArrayRef<KernelTimes> Changed);

/// How one candidate compares with the plain build.
struct Trial {
  /// Why it was dropped; if set, nothing else is.
  std::string Failure;
  Margin Total;
  std::map<std::string, Margin> Kernels;
};

struct Race {
  /// One for each candidate.
  std::vector<Trial> Trials;
  /// The fastest of those that win.
  std::optional<size_t> Winner;
  /// Before is the plain build; after is the winner, or else the plain build.
  std::vector<KernelResult> Kernels;
};

/// At most.
constexpr unsigned RoundsPerRace = 5;

/// A race ends after two rounds if the nearest runs of the builds lie this far
/// apart. With more rounds, a smaller gap says as much.
constexpr double ClearGap = 0.1;
/// The same for variants that have won before, on the very same launches.
constexpr double ConfirmingGap = 0.01;

/// Times the plain build and each candidate in turn, round after round. Only a
/// failure of the plain build is an error.
llvm::Expected<Race> race(const TimedRun &Plain,
                          llvm::ArrayRef<TimedRun> Candidates,
                          double FirstGap = ClearGap);

} // namespace warpheat

#endif
