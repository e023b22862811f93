// Clocks and caches drift, so builds take turns, in an order that rotates. A
// candidate wins only if its median is better by a margin and, leaving out one
// stray run on each side, every run of it beats every plain run.

#include "tune/Tuner.h"

using namespace llvm;

namespace warpheat {

/// Less than this is within what separate days and processes differ by.
static constexpr double MinSpeedup = 1.01;

using Runs = std::vector<KernelTimes>;

/// A kernel's time at the reference run's number of launches, so that a program
/// that runs until a deadline or until it converges compares fairly.
static double scaledTime(const KernelTimes &Run, const std::string &Kernel,
                         const KernelTime &Reference) {
  const auto Found = Run.find(Kernel);
  const KernelTime &Time = Found != Run.end() ? Found->second : Reference;
  return static_cast<double>(Time.Nanoseconds) *
         static_cast<double>(Reference.Launches) /
         static_cast<double>(Time.Launches);
}

/// Each run's time in \p Kernels, fastest first.
static std::vector<double> sortedTotals(const Runs &All,
                                        const KernelTimes &Kernels) {
  std::vector<double> Totals;
  for (const KernelTimes &Run : All) {
    double &Total = Totals.emplace_back();
    for (const auto &[Kernel, Reference] : Kernels)
      Total += scaledTime(Run, Kernel, Reference);
  }
  sort(Totals);
  return Totals;
}

static double median(ArrayRef<double> Sorted) {
  return Sorted[Sorted.size() / 2];
}

static void judge(const Runs &Plain, const Runs &Candidate, Trial &Result) {
  const std::vector<double> Before = sortedTotals(Plain, Plain.front());
  const std::vector<double> After = sortedTotals(Candidate, Plain.front());
  Result.Speedup = median(Before) / median(After);
  Result.Wins =
      Result.Speedup >= MinSpeedup && After[After.size() - 2] < Before[1];
}

static std::vector<KernelResult> compareKernels(const Runs &Plain,
                                                const Runs &Kept) {
  std::vector<KernelResult> Kernels;
  for (const auto &Kernel : Plain.front())
    Kernels.push_back(
        {Kernel.first, Kernel.second.Launches,
         static_cast<uint64_t>(median(sortedTotals(Plain, {Kernel}))),
         static_cast<uint64_t>(median(sortedTotals(Kept, {Kernel})))});
  return Kernels;
}

Expected<Race> race(const TimedRun &Plain, ArrayRef<TimedRun> Candidates) {
  Race Result;
  Result.Trials.resize(Candidates.size());
  // The plain build is the last entrant.
  std::vector<Runs> Times(Candidates.size() + 1);
  for (unsigned Round = 0; Round < RoundsPerRace; ++Round) {
    for (size_t Turn = 0; Turn < Times.size(); ++Turn) {
      const size_t Entrant = (Round + Turn) % Times.size();
      const bool IsPlain = Entrant == Candidates.size();
      if (!IsPlain && !Result.Trials[Entrant].Failure.empty())
        continue;
      Expected<KernelTimes> Run = IsPlain ? Plain() : Candidates[Entrant]();
      if (Run)
        Times[Entrant].push_back(std::move(*Run));
      else if (IsPlain)
        return Run.takeError();
      else
        Result.Trials[Entrant].Failure = toString(Run.takeError());
    }
  }

  for (auto [Index, Candidate] : enumerate(Result.Trials)) {
    if (Candidate.Failure.empty())
      judge(Times.back(), Times[Index], Candidate);
    if (Candidate.Wins &&
        (!Result.Winner ||
         Candidate.Speedup > Result.Trials[*Result.Winner].Speedup))
      Result.Winner = Index;
  }
  Result.Kernels = compareKernels(
      Times.back(), Times[Result.Winner.value_or(Candidates.size())]);
  return Result;
}

} // namespace warpheat
