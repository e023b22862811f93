// What `optimize` and the timers in the program's processes exchange, through
// the files in the TimesFolder of a RunJob.

#ifndef WARPHEAT_TUNE_TIMERPROTOCOL_H
#define WARPHEAT_TUNE_TIMERPROTOCOL_H

#include <cstdint>

namespace warpheat {

/// Each timed process leaves a file with this suffix.
constexpr char TimesSuffix[] = ".times";

/// This file describes what a run with rehearsals must do; see timer/Plan.h.
constexpr char PlanFile[] = "plan";
/// In that file, this replaces the variable's name for a setting behind a
/// pointer.
constexpr char NoVariable[] = "-";
/// A run with rehearsals leaves the candidates' times in a file with this
/// suffix.
constexpr char RehearsedSuffix[] = ".rehearsed";
/// While it runs, it also appends lines to a file with this suffix. Their words
/// are separated by tabs:
///
///   trying KERNEL N VARIANT       The variant is about to run launch N.
///   AGREEMENT KERNEL N VARIANT    It has run, with this result.
///   unlaunched KERNEL N VARIANT   It could not start, or had no work.
///   skipped KERNEL N REASON       The launch could not be rehearsed.
///   setting KERNEL N NAME VALUE   Memory held that value before the launch.
///   registers KERNEL N VARIANT R  Each of its threads has R registers.
///   counts KERNEL N COUNT...      What the counting candidate has counted.
///
/// In the last three, spaces separate what follows N.
constexpr char ComparedSuffix[] = ".compared";
constexpr char TryingWord[] = "trying";
constexpr char UnlaunchedWord[] = "unlaunched";
constexpr char SkippedWord[] = "skipped";
constexpr char SettingWord[] = "setting";
constexpr char RegistersWord[] = "registers";
constexpr char CountsWord[] = "counts";

/// How a variant's result compares with the generic kernel's, best first.
enum class Agreement : uint8_t {
  Same,
  /// Atomics have put the same values in other places.
  Reordered,
  /// The generic kernel's own result varies, so the comparison proves nothing.
  Varies,
  Differs
};
constexpr const char *AgreementWords[] = {"same", "reordered", "varies",
                                          "differs"};

} // namespace warpheat

#endif
