#ifndef WARPHEAT_TUNE_TRIALRUNS_H
#define WARPHEAT_TUNE_TRIALRUNS_H

#include "tune/Timings.h"
#include "tune/Tuner.h"

namespace warpheat {

/// Runs a build that contains the candidates.
struct TrialRunner {
  /// Times the workload with only the given candidates enabled.
  std::function<llvm::Expected<KernelTimes>(const Selection &)> Run;
  /// Returns how many more runs the budget allows.
  std::function<uint64_t()> RunsLeft;
};

/// Times candidates in whole runs, for the kernels that rehearsals cannot time.
class TrialRuns {
public:
  /// The references must outlive this object.
  TrialRuns(TrialRunner Runner, const LaunchFacts &Facts,
            const Candidates &Proposed, Verdicts &AllVerdicts)
      : Runner(std::move(Runner)), Facts(Facts), Proposed(Proposed),
        AllVerdicts(AllVerdicts) {}

  /// Returns the times of \p Names. Candidates that fail, or that the budget
  /// has no run for, are removed from \p Names and get their verdicts. Only a
  /// failure of the generic kernels is an error.
  llvm::Expected<Timings> time(Selection &Names);

private:
  llvm::Error runEach(const Selection &Names, uint64_t Reserved);
  void run(const Selection &Tried);
  Selection finalists(const Selection &Names, size_t NumRuns);
  std::vector<LaunchKind> kindsOf(const std::string &Kernel,
                                  llvm::ArrayRef<std::string> Names);

  TrialRunner Runner;
  const LaunchFacts &Facts;
  const Candidates &Proposed;
  Verdicts &AllVerdicts;
  std::vector<KernelTimes> Generic;
  /// The times of each candidate's runs, by kernel and candidate.
  std::map<std::string, std::map<std::string, std::vector<KernelTimes>>> Runs;
};

} // namespace warpheat

#endif
