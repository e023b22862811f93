#ifndef WARPHEAT_TUNE_REHEARSE_H
#define WARPHEAT_TUNE_REHEARSE_H

#include "tune/Checks.h"
#include "tune/Experiment.h"

namespace warpheat {

/// Makes the runs in which candidates are compared with the generic kernels.
class Rehearsing {
public:
  /// \p Kernels are those that the program launches, and must outlive this.
  Rehearsing(Experiment &Lab, const BuiltKernels &Kernels,
             const KernelTimes &Plain);

  /// Rehearses \p Names, which the build of that name has besides \p LeftOut,
  /// in about \p Allowed at most. Returns their times, as far as they are
  /// known.
  llvm::Expected<Timings> tryVariants(llvm::StringRef Build,
                                      const Selection &Names, Selection LeftOut,
                                      Seconds Allowed);
  /// Builds and compares the twins of the variants that the profile has, which
  /// are \p Names.
  llvm::Error tryTwins(const Selection &Names);

  Checks Results;
  /// What the first rehearsal has read from memory.
  SettingFacts Settings;
  RegisterCounts Registers;
  SiteCounts Counts;

private:
  Seconds longestBacklog() const;
  llvm::Expected<RehearsalRun> run(llvm::StringRef Build,
                                   const Selection &Names, Seconds Allowed,
                                   Selection LeftOut, LaunchNumbers Repeated);

  Experiment &Lab;
  const BuiltKernels &Kernels;
  Seconds KernelTime{};
  /// Twins must be compared on the very launches that raised the doubt.
  LaunchNumbers Doubtful;
  bool HasRehearsed = false;
};

} // namespace warpheat

#endif
