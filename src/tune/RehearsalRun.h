#ifndef WARPHEAT_TUNE_REHEARSALRUN_H
#define WARPHEAT_TUNE_REHEARSALRUN_H

#include "tune/Search.h"
#include "tune/TimerProtocol.h"

#include <set>

namespace warpheat {

/// Launches of one kernel that the same variants may take, and what each of
/// those would need for them all.
struct RehearsedLaunches {
  uint64_t Launches = 0;
  /// Zero if they were not timed.
  uint64_t GenericNs = 0;
  std::map<std::string, uint64_t> ByVariant;
};

/// By kernel.
using Rehearsals = std::map<std::string, std::vector<RehearsedLaunches>>;

/// By kernel: some of its launches, counted from 1 in each process.
using LaunchNumbers = std::map<std::string, std::set<uint64_t>>;

/// Becomes the timers' Plan, whose members have the same meanings.
struct RehearsalOrder {
  /// Those that the program launches, with their fields and effects.
  const BuiltKernels &Kernels;
  double SecondsToRepeat;
  double SecondsToStop;
  double Backlog;
  Selection LeftOut;
  LaunchNumbers Doubtful;
};

/// What a run with rehearsals found, in all of its processes.
struct RehearsalRun {
  Rehearsals Times;
  /// By kernel and variant: the worst result of any launch.
  std::map<std::string, std::map<std::string, Likeness>> Compared;
  /// The launches on which any result differed or varied.
  LaunchNumbers Doubtful;
  /// By kernel: why some launch could not be rehearsed.
  std::map<std::string, std::string> Skipped;
  /// The kernels with a doubtful launch of the order's that could not be.
  std::set<std::string> Unsettled;
  /// The variants that were running when their process ended.
  Selection Crashed;
  /// Why the run failed; empty if it did not.
  std::string Failure;
};

/// Calls \p Run with the variables that make a program rehearse its variants.
llvm::Expected<RehearsalRun> rehearseKernels(RunWith Run,
                                             const RehearsalOrder &Order);

} // namespace warpheat

#endif
