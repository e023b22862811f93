// The builds and timed runs from which `optimize` decides.

#ifndef WARPHEAT_CLI_EXPERIMENT_H
#define WARPHEAT_CLI_EXPERIMENT_H

#include "cli/Training.h"
#include "tune/Gpu.h"
#include "tune/Tuner.h"

#include <chrono>

namespace warpheat {

constexpr llvm::StringLiteral PlainBuild = "plain";
constexpr llvm::StringLiteral ProfiledBuild = "profiled";
constexpr llvm::StringLiteral TunedBuild = "tuned";

using Seconds = std::chrono::duration<double>;

class Stopwatch {
public:
  Seconds elapsed() const { return std::chrono::steady_clock::now() - Start; }

private:
  std::chrono::steady_clock::time_point Start =
      std::chrono::steady_clock::now();
};

class Experiment {
public:
  Experiment(const Subject &Given, std::vector<Gpu> Gpus,
             const ScratchFolder &Scratch)
      : Runs(Given, Scratch), Scratch(Scratch),
        UserCheck(Given.Commands.checks()), Program(Given.Build.Program),
        Divergence(Given.Build.Divergence), Gpus(std::move(Gpus)) {}

  /// Builds with counters and runs, which gives the profile.
  llvm::Error train();
  /// With the profile as it stands.
  llvm::Error makeWithProfile(llvm::StringRef Name,
                              const Environment &Variables = {});
  /// From now on a run that takes far longer than it should, and \p Extra more,
  /// is taken to hang.
  void limitTime(Seconds Extra);
  /// Runs the named build with the timers that CUDA does not load by itself.
  llvm::Error runWithTimers(llvm::StringRef Name, Environment Variables);
  llvm::Expected<KernelTimes> time(llvm::StringRef Name,
                                   const Environment &Variables = {});
  /// If the last run was of a changed build and went wrong, runs the plain one,
  /// so that the program's files end with the right results.
  llvm::Error repairResults();
  /// Makes that build, and races it against the plain one.
  llvm::Expected<Race> raceWithProfile(llvm::StringRef Name);
  /// Records the decision for each trained target, and names the GPU in it.
  void decide(Tuning &Tuned);

  Training Runs;
  Profile Trained;
  const ScratchFolder &Scratch;
  const Stopwatch SinceStart;
  /// Of the last run that was timed and passed.
  Seconds RunTime{};
  /// The options with which the user has each run judged; empty for none.
  const std::string UserCheck;

private:
  /// Calls \p Run when it can have the GPU to itself.
  llvm::Error alone(llvm::function_ref<llvm::Error()> Run) const;

  Seconds LastRunTime{};
  bool LastRunWentWrong = false;
  std::string Program;
  bool Divergence;
  std::vector<Gpu> Gpus;
};

// The two ways to tune a trained program. If the result changes the build, the
// changed one is TunedBuild.

/// Branch weights for all kernels, or for none.
llvm::Expected<Tuning> tuneWeights(Experiment &Lab);
/// The best variants of each kernel that can be found before \p Budget is
/// spent. \p Plain is a run of the plain build.
llvm::Expected<Tuning> tuneVariants(Experiment &Lab, const KernelTimes &Plain,
                                    Seconds Budget);

} // namespace warpheat

#endif
