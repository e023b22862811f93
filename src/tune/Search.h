#ifndef WARPHEAT_TUNE_SEARCH_H
#define WARPHEAT_TUNE_SEARCH_H

#include "profile/Counts.h"
#include "profile/Propose.h"
#include "tune/Choose.h"
#include "tune/Rehearse.h"
#include "tune/TrialRuns.h"

namespace warpheat {

/// Finds the best variants of each hot kernel, in rounds. Each round builds
/// some candidates, checks and times them, and chooses among them.
class Search {
public:
  /// \p Launched are the kernels that the plain run, \p Plain, launched. They
  /// must outlive this object, and need not be filled in until run is called.
  Search(Experiment &Session, const BuiltKernels &Launched,
         const KernelTimes &Plain, Seconds Budget);

  /// Returns the winners. If there are none, it may set WhyNone.
  llvm::Expected<Selection> run();
  /// Chooses again among the last round's candidates, from a whole run with
  /// each.
  llvm::Expected<Selection> runEachAlone();
  /// Returns how many more runs the budget allows, besides the final build and
  /// its race.
  uint64_t runsLeft() const;

  /// Returns what is known of each kernel, with \p Kept as its variants.
  Tuning conclude(const Selection &Kept) const;
  /// Stores the result of conclude in the experiment's profile, for the next
  /// build.
  void plan(const Selection &Kept);

  std::vector<KernelResult> Results;
  BuiltKernels Built;
  Verdicts AllVerdicts;
  std::string WhyNone;

private:
  LaunchFacts &facts() { return Session.Trained[HostTarget.str()].Launches; }
  llvm::Error build(const Selection &ToBuild);
  llvm::Error measure();
  llvm::Error timeInWholeRuns(Selection Names);
  llvm::Error compareTwins(const Selection &Differed);
  llvm::Expected<KernelTimes> timeWith(const Selection &Tried);
  CandidateCosts costsOf(const std::string &Kernel, const std::string &Name);
  Selection choose();
  Selection nextRound(const Selection &Winners);
  bool hasTimeForRound(Seconds LastRoundTook) const;
  llvm::Expected<Selection> chooseChecked();
  void runUserCheck(Selection &Winners);

  Experiment &Session;
  const BuiltKernels &Launched;
  const Seconds Budget;
  const Stopwatch SinceStart;
  RehearsalRunner Rehearsals;
  /// The candidates of all rounds.
  Candidates Proposed;
  TrialRuns Trials;
  unsigned NumRounds = 0;
  /// The last round's build, and its time. The final build takes no longer.
  std::string Build;
  Seconds BuildTime{};
  /// The candidates of that build that may still win, and their times.
  Selection Remaining;
  Timings Measured;
};

} // namespace warpheat

#endif
