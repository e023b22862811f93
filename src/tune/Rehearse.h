#ifndef WARPHEAT_TUNE_REHEARSE_H
#define WARPHEAT_TUNE_REHEARSE_H

#include "tune/Checks.h"
#include "tune/Experiment.h"

namespace warpheat {

/// Makes the runs in which candidates are compared with the generic kernels.
class RehearsalRunner {
public:
  /// \p Kernels are those that the program launches, and must outlive this
  /// object.
  RehearsalRunner(Experiment &Session, const BuiltKernels &Kernels,
                  const KernelTimes &Plain);

  /// Rehearses \p Names for at most about \p Allowed, and returns the times
  /// that it could measure. \p Build contains those candidates and \p LeftOut,
  /// which are not tried.
  llvm::Expected<Timings> tryVariants(llvm::StringRef Build,
                                      const Selection &Names, Selection LeftOut,
                                      Seconds Allowed);
  /// Builds and compares the twins of the variants that the profile has, which
  /// are \p Names.
  llvm::Error tryTwins(const Selection &Names);

  Checks Results;
  /// The settings that the first rehearsal read from memory.
  SettingFacts Settings;
  RegisterCounts Registers;
  SiteCounts Counts;

private:
  Seconds longestBacklog() const;
  llvm::Expected<RehearsalRun> run(llvm::StringRef Build,
                                   const Selection &Names, Seconds Allowed,
                                   Selection LeftOut, LaunchNumbers Repeated);

  Experiment &Session;
  const BuiltKernels &Kernels;
  Seconds KernelTime{};
  /// The launches on which results differed. Twins are compared on these.
  LaunchNumbers Differed;
  bool HasRehearsed = false;
};

} // namespace warpheat

#endif
