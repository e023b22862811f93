// Clocks and caches drift, so builds take turns, in an order that rotates. A
// candidate wins only if its median is better by a margin and, leaving out one
// stray run on each side, every run of it beats every plain run. A race ends
// early once the runs lie so far apart that more would not change that.

#include "tune/Tuner.h"

#include <cmath>

using namespace llvm;

namespace warpheat {

using Runs = ArrayRef<KernelTimes>;

/// A race is not extended for a kernel whose runs differ by less than this
/// share of the total kernel time.
static constexpr double MinShareAtStake = 0.005;

/// Returns a kernel's time, scaled to the reference run's number of launches,
/// so that a program that runs until a deadline or until it converges compares
/// fairly.
static double scaledTime(const KernelTimes &Run, const std::string &Kernel,
                         const KernelTime &Reference) {
  const auto Entry = Run.find(Kernel);
  const KernelTime &Time = Entry != Run.end() ? Entry->second : Reference;
  return static_cast<double>(Time.Nanoseconds) *
         static_cast<double>(Reference.Launches) /
         static_cast<double>(Time.Launches);
}

/// Returns each run's total time in \p Kernels, fastest first.
static std::vector<double> sortedTotals(Runs AllRuns,
                                        const KernelTimes &Kernels) {
  std::vector<double> Totals;
  for (const KernelTimes &Run : AllRuns) {
    double &Total = Totals.emplace_back();
    for (const auto &[Kernel, Reference] : Kernels)
      Total += scaledTime(Run, Kernel, Reference);
  }
  sort(Totals);
  return Totals;
}

/// Returns the median. Of two middle values it picks the faster, since noise
/// only adds time.
static uint64_t median(ArrayRef<double> Sorted) {
  return static_cast<uint64_t>(Sorted[(Sorted.size() - 1) / 2]);
}

static TimeComparison judge(const KernelTimes &Kernels, Runs Plain,
                            Runs Changed, double FirstGap = ClearGap) {
  const std::vector<double> Before = sortedTotals(Plain, Kernels);
  const std::vector<double> After = sortedTotals(Changed, Kernels);
  TimeComparison Measured = {.BeforeNs = median(Before),
                             .AfterNs = median(After)};
  for (const auto &[Kernel, Reference] : Kernels) {
    Measured.Launches += Reference.Launches;
    if (const auto Entry = Changed.front().find(Kernel);
        Entry != Changed.front().end())
      Measured.VariantLaunches += Entry->second.VariantLaunches;
  }
  if (After.size() < 2)
    return Measured;
  const double Gap = FirstGap / std::pow(After.size() - 1, 2);
  const bool IsClear = After.back() * (1 + Gap) < Before.front();
  Measured.Wins = Measured.speedup() >= MinSpeedup &&
                  (IsClear || (After.size() >= RoundsPerRace &&
                               After[After.size() - 2] < Before[1]));
  Measured.IsSettled = IsClear || After.front() * MinSpeedup > Before.back();
  return Measured;
}

TimeComparison compareTimes(const std::string &Kernel, Runs Plain,
                            Runs Changed) {
  const auto Reference = Plain.front().find(Kernel);
  return Reference == Plain.front().end() ? TimeComparison()
                                          : judge({*Reference}, Plain, Changed);
}

std::vector<KernelResult> compareKernels(Runs Plain, Runs Changed) {
  std::vector<KernelResult> Kernels;
  for (const std::string &Kernel : make_first_range(Plain.front()))
    Kernels.push_back(compareTimes(Kernel, Plain, Changed).result(Kernel));
  return Kernels;
}

/// Updates \p Candidate from the runs so far, and returns true if more rounds
/// would not change the result. Variants are judged kernel by kernel, and other
/// changes by the total.
static bool score(Trial &Candidate, Runs Plain, Runs Changed, double FirstGap) {
  Candidate.Total = judge(Plain.front(), Plain, Changed, FirstGap);
  bool IsSettled =
      Candidate.Total.VariantLaunches != 0 || Candidate.Total.IsSettled;
  for (const auto &Kernel : Plain.front()) {
    const TimeComparison &Part = Candidate.Kernels[Kernel.first] =
        judge({Kernel}, Plain, Changed, FirstGap);
    const double AtStake = sortedTotals(Plain, {Kernel}).back() -
                           sortedTotals(Changed, {Kernel}).front();
    IsSettled &= Part.VariantLaunches == 0 || Part.IsSettled ||
                 (Changed.size() >= 2 &&
                  AtStake < MinShareAtStake *
                                static_cast<double>(Candidate.Total.BeforeNs));
  }
  return IsSettled;
}

Expected<Race> race(const TimedRun &Plain, ArrayRef<TimedRun> Candidates,
                    double FirstGap) {
  Race Result;
  Result.Trials.resize(Candidates.size());
  // The plain build has the last index.
  std::vector<std::vector<KernelTimes>> Times(Candidates.size() + 1);
  bool IsSettled = false;
  for (unsigned Round = 0; Round < RoundsPerRace && !IsSettled; ++Round) {
    for (size_t Turn = 0; Turn < Times.size(); ++Turn) {
      const size_t Build = (Round + Turn) % Times.size();
      const bool IsPlain = Build == Candidates.size();
      if (!IsPlain && !Result.Trials[Build].Failure.empty())
        continue;
      Expected<KernelTimes> Run = IsPlain ? Plain() : Candidates[Build]();
      if (Run)
        Times[Build].push_back(std::move(*Run));
      else if (IsPlain)
        return Run.takeError();
      else
        Result.Trials[Build] = {.Failure = toString(Run.takeError())};
    }
    IsSettled = true;
    for (auto [Candidate, CandidateTimes] : zip_first(Result.Trials, Times))
      IsSettled &= !Candidate.Failure.empty() ||
                   score(Candidate, Times.back(), CandidateTimes, FirstGap);
  }

  for (auto [Index, Candidate] : enumerate(Result.Trials)) {
    if (Candidate.Total.Wins &&
        (!Result.Winner || Candidate.Total.speedup() >
                               Result.Trials[*Result.Winner].Total.speedup()))
      Result.Winner = Index;
  }
  Result.Kernels = compareKernels(
      Times.back(), Times[Result.Winner.value_or(Candidates.size())]);
  return Result;
}

} // namespace warpheat
