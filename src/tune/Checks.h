#ifndef WARPHEAT_TUNE_CHECKS_H
#define WARPHEAT_TUNE_CHECKS_H

#include "tune/RehearsalRun.h"

namespace warpheat {

/// Collects the comparisons of each candidate's results, and decides from them
/// which candidates may run in the generic kernel's place.
class Checks {
public:
  /// \p Kernels must outlive this object. \p UserCheck names the options with
  /// which the user checks each run's results; it is empty if there are none.
  Checks(const BuiltKernels &Kernels, std::string UserCheck)
      : Kernels(Kernels), UserCheck(std::move(UserCheck)) {}

  void noteVariants(const RehearsalRun &Run);
  /// Records \p Run, which rehearsed the twins of \p Tried. It may have
  /// compared none of them.
  void noteTwins(const Selection &Tried, const RehearsalRun &Run);

  /// Returns the candidates in \p Names whose results differed from the generic
  /// kernel's, but perhaps only by rounding. Only their twins can show that.
  Selection needingTwins(const Selection &Names) const;
  /// Removes from \p Names the candidates that must never run, and records the
  /// reasons in \p AllVerdicts.
  void removeUnfit(Selection &Names, Verdicts &AllVerdicts) const;
  /// Returns true if only the user's check can show that the candidate is
  /// right.
  bool needsUserCheck(const std::string &Kernel, const std::string &Name) const;
  /// Returns how a kept candidate was checked, for the closing table.
  std::string describe(const std::string &Kernel,
                       const std::string &Name) const;

private:
  struct Evidence {
    std::optional<Agreement> Direct;
    std::optional<Agreement> OfTwin;
    bool TriedTwin = false;
    bool Crashed = false;

    std::optional<Agreement> best() const { return OfTwin ? OfTwin : Direct; }
  };

  Evidence evidenceOf(const std::string &Kernel, const std::string &Name) const;
  KernelEffects effectsOf(const std::string &Kernel) const;
  bool needsTwin(const std::string &Kernel, const std::string &Name) const;
  std::optional<Verdict> objection(const std::string &Kernel,
                                   const std::string &Name) const;

  const BuiltKernels &Kernels;
  std::string UserCheck;
  /// The evidence, by kernel and candidate.
  std::map<std::string, std::map<std::string, Evidence>> AllEvidence;
  std::map<std::string, std::string> Skipped;
  /// The kernels with a launch that reached a rehearsal.
  std::set<std::string> Intercepted;
};

} // namespace warpheat

#endif
