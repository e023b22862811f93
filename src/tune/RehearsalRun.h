#ifndef WARPHEAT_TUNE_REHEARSALRUN_H
#define WARPHEAT_TUNE_REHEARSALRUN_H

#include "profile/BuiltKernels.h"
#include "tune/KernelTimes.h"
#include "tune/TimerProtocol.h"
#include "tune/Timings.h"

#include <set>

namespace warpheat {

/// Some launches of each kernel, numbered from 1 in each process.
using LaunchNumbers = std::map<std::string, std::set<uint64_t>>;

/// The values of the settings in memory, by kernel and field.
using SettingFacts = std::map<std::string, std::map<std::string, FieldFacts>>;
/// The registers per thread, by kernel and variant.
using RegisterCounts = std::map<std::string, std::map<std::string, unsigned>>;
/// Each kernel's branch counts, as in a Candidate.
using SiteCounts = std::map<std::string, std::vector<uint64_t>>;

/// What to rehearse. It becomes the timers' Plan, whose members have the same
/// meanings.
struct RehearsalRequest {
  /// The kernels that the program launches, with their fields and effects.
  const BuiltKernels &Kernels;
  double SecondsToRepeat;
  double SecondsToStop;
  double Backlog;
  Selection LeftOut;
  LaunchNumbers Differed;
  bool ReadsSettings;
};

/// What a run with rehearsals found, in all of its processes.
struct RehearsalRun {
  Timings Times;
  SettingFacts Settings;
  RegisterCounts Registers;
  SiteCounts Counts;
  /// The worst result of any launch, by kernel and variant.
  std::map<std::string, std::map<std::string, Agreement>> Compared;
  /// The launches on which any result differed or varied.
  LaunchNumbers Differed;
  /// Why some launch could not be rehearsed, by kernel.
  std::map<std::string, std::string> Skipped;
  /// The kernels for which one of the launches that had differed could not be
  /// rehearsed.
  std::set<std::string> Unsettled;
  /// The variants that were running when their process ended.
  Selection Crashed;
  /// Why the run failed; empty if it did not.
  std::string Failure;
};

/// Calls \p Run with a job that makes the program rehearse its variants, and
/// returns what the rehearsals found.
llvm::Expected<RehearsalRun> rehearseKernels(RunWith Run,
                                             const RehearsalRequest &Request);

} // namespace warpheat

#endif
