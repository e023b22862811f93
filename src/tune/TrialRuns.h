#ifndef WARPHEAT_TUNE_TRIALRUNS_H
#define WARPHEAT_TUNE_TRIALRUNS_H

#include "tune/Timings.h"
#include "tune/Tuner.h"

namespace warpheat {

/// A build that has the candidates.
struct Testbed {
  /// Times the workload, letting only these run.
  std::function<llvm::Expected<KernelTimes>(const Selection &)> Run;
  /// How many more times the budget allows that.
  std::function<uint64_t()> RunsLeft;
};

/// Times candidates in whole runs, for the kernels that rehearsals cannot time.
class TrialRuns {
public:
  /// The references must outlive this.
  TrialRuns(Testbed Bed, const LaunchFacts &Facts, const Candidates &Proposed,
            Verdicts &Found)
      : Bed(std::move(Bed)), Facts(Facts), Proposed(Proposed), Found(Found) {}

  /// Takes out of \p Names those that fail, or for which the budget has no run,
  /// and gives them their verdicts. Only a failure of the generic kernels is an
  /// error.
  llvm::Expected<Timings> time(Selection &Names);

private:
  llvm::Error runEach(const Selection &Names, uint64_t Reserved);
  void run(const Selection &Tried);
  Selection finalists(const Selection &Names, size_t NumRuns);
  std::vector<LaunchKind> kindsOf(const std::string &Kernel,
                                  llvm::ArrayRef<std::string> Names);

  Testbed Bed;
  const LaunchFacts &Facts;
  const Candidates &Proposed;
  Verdicts &Found;
  std::vector<KernelTimes> Generic;
  /// By kernel and candidate.
  std::map<std::string, std::map<std::string, std::vector<KernelTimes>>> Runs;
};

} // namespace warpheat

#endif
