// What `optimize` and the timers in the program's processes tell each other,
// through the files in the TimesFolder of a RunJob.

#ifndef WARPHEAT_TUNE_TIMERPROTOCOL_H
#define WARPHEAT_TUNE_TIMERPROTOCOL_H

#include <cstdint>

namespace warpheat {

/// Each timed process leaves a file with this suffix.
constexpr char TimesSuffix[] = ".times";

/// Tells a run with rehearsals what to do; see timer/Plan.h.
constexpr char PlanFile[] = "plan";
/// Stands there for the variable of a setting that lies behind a pointer.
constexpr char NoVariable[] = "-";
/// Such a run leaves the candidates' times in a file with this suffix.
constexpr char RehearsedSuffix[] = ".rehearsed";
/// As it goes, it also adds lines to a file with this one. Their words are
/// separated by tabs:
///
///   trying KERNEL N VARIANT       The variant is about to take launch N.
///   LIKENESS KERNEL N VARIANT     It has, with this result.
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
enum class Likeness : uint8_t {
  Same,
  /// Atomics have put the same values in other places.
  Reordered,
  /// The generic kernel's own result varies, and no more can be said.
  Varies,
  Differs
};
constexpr const char *LikenessWords[] = {"same", "reordered", "varies",
                                         "differs"};

} // namespace warpheat

#endif
