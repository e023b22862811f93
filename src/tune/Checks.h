#ifndef WARPHEAT_TUNE_CHECKS_H
#define WARPHEAT_TUNE_CHECKS_H

#include "tune/RehearsalRun.h"

namespace warpheat {

/// What is known of each candidate's results, and so which of them may run in
/// the generic kernel's place.
class Checks {
public:
  /// \p Kernels must outlive this. \p UserCheck names the options with which
  /// the user has each run judged; it is empty if there are none.
  Checks(const BuiltKernels &Kernels, std::string UserCheck)
      : Kernels(Kernels), UserCheck(std::move(UserCheck)) {}

  void noteVariants(const RehearsalRun &Run);
  /// \p Run was of the twins of \p Tried. It may have compared none.
  void noteTwins(const Selection &Tried, const RehearsalRun &Run);

  /// Returns those of \p Names that left other bits than the generic kernel,
  /// for what may be a good reason. Only their twins can tell.
  Selection needingTwins(const Selection &Names) const;
  /// Takes out of \p Names those that must never run, and says why in \p Found.
  void removeUnfit(Selection &Names, Verdicts &Found) const;
  /// True if only the user's check can vouch for it.
  bool needsUserCheck(const std::string &Kernel, const std::string &Name) const;
  /// How one that is kept was checked, for the closing table.
  std::string describe(const std::string &Kernel,
                       const std::string &Name) const;

private:
  struct Evidence {
    std::optional<Likeness> Direct;
    std::optional<Likeness> OfTwin;
    bool TriedTwin = false;
    bool Crashed = false;

    std::optional<Likeness> best() const { return OfTwin ? OfTwin : Direct; }
  };

  Evidence evidenceOf(const std::string &Kernel, const std::string &Name) const;
  KernelEffects effectsOf(const std::string &Kernel) const;
  bool needsTwin(const std::string &Kernel, const std::string &Name) const;
  std::optional<Verdict> objection(const std::string &Kernel,
                                   const std::string &Name) const;

  const BuiltKernels &Kernels;
  std::string UserCheck;
  /// By kernel and candidate.
  std::map<std::string, std::map<std::string, Evidence>> Known;
  std::map<std::string, std::string> Skipped;
  /// The kernels of which a rehearsal was offered a launch.
  std::set<std::string> Offered;
};

} // namespace warpheat

#endif
