#ifndef WARPHEAT_TUNE_REHEARSALRUN_H
#define WARPHEAT_TUNE_REHEARSALRUN_H

#include "profile/BuiltKernels.h"
#include "tune/KernelTimes.h"
#include "tune/TimerProtocol.h"
#include "tune/Timings.h"

#include <set>

namespace warpheat {

/// By kernel: some of its launches, counted from 1 in each process.
using LaunchNumbers = std::map<std::string, std::set<uint64_t>>;

/// By kernel, and then by field.
using SettingFacts = std::map<std::string, std::map<std::string, FieldFacts>>;
/// By kernel, and then by variant.
using RegisterCounts = std::map<std::string, std::map<std::string, unsigned>>;
/// By kernel; as in a Candidate.
using SiteCounts = std::map<std::string, std::vector<uint64_t>>;

/// Becomes the timers' Plan, whose members have the same meanings.
struct RehearsalOrder {
  /// Those that the program launches, with their fields and effects.
  const BuiltKernels &Kernels;
  double SecondsToRepeat;
  double SecondsToStop;
  double Backlog;
  Selection LeftOut;
  LaunchNumbers Doubtful;
  bool ReadsSettings;
};

/// What a run with rehearsals found, in all of its processes.
struct RehearsalRun {
  Timings Times;
  SettingFacts Settings;
  RegisterCounts Registers;
  SiteCounts Counts;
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
