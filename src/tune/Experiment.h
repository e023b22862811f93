// The builds and timed runs from which `optimize` decides.

#ifndef WARPHEAT_TUNE_EXPERIMENT_H
#define WARPHEAT_TUNE_EXPERIMENT_H

#include "tune/Gpu.h"
#include "tune/Program.h"
#include "tune/Tuner.h"

#include <chrono>
#include <set>

namespace warpheat {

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
  /// \p UserCheck names the options with which the user has each run judged.
  Experiment(Program &Subject, std::string UserCheck, std::vector<Gpu> Gpus,
             unsigned NumSteps, const ScratchFolder &Scratch)
      : Subject(Subject), Scratch(Scratch), UserCheck(std::move(UserCheck)),
        Gpus(std::move(Gpus)), NumSteps(NumSteps) {}

  /// Tells the user that the next step begins.
  void announce(const llvm::Twine &Step);
  /// Calls \p Run, which runs the named build, when it can have the GPU to
  /// itself.
  llvm::Error runAlone(llvm::StringRef Name,
                       llvm::function_ref<llvm::Error()> Run);
  /// With the profile as it stands.
  llvm::Expected<BuiltKernels>
  makeWithProfile(llvm::StringRef Name, VariantSet Which = VariantSet::Chosen) {
    return Subject.makeWithProfile(Name, Trained, Which);
  }
  /// From now on a run that takes far longer than it should, and \p Extra more,
  /// is taken to hang.
  void limitTime(Seconds Extra);
  /// Runs the named build with the timers for its GPUs.
  llvm::Error runWithTimers(llvm::StringRef Name, RunSettings Settings);
  llvm::Expected<KernelTimes> time(llvm::StringRef Name,
                                   RunSettings Settings = {});
  /// If the last run was of a changed build and went wrong, runs the plain one,
  /// so that the program's files end with the right results.
  llvm::Error repairResults();
  /// Makes that build, and races it against the plain one.
  llvm::Expected<Race> raceWithProfile(llvm::StringRef Name,
                                       double FirstGap = ClearGap);
  /// After a race: returns the whole command's speedup with that build if the
  /// command is clearly slower with it, and else 1. That may take more runs.
  llvm::Expected<double> findSlowdown(llvm::StringRef Name);
  /// Gives \p Tuned the wall times of the plain build and of the one it keeps.
  void noteRunTimes(Tuning &Tuned) const;
  /// Records the decision for each trained target, and names the GPU in it.
  void decide(Tuning &Tuned);

  const Gpu &gpu() const { return Gpus.front(); }

  Program &Subject;
  Profile Trained;
  const ScratchFolder &Scratch;
  const Stopwatch SinceStart;
  /// Of the last run that was timed and passed.
  Seconds RunTime{};
  /// The options with which the user has each run judged; empty for none.
  const std::string UserCheck;

private:
  /// The first run is always of the program as the user has it.
  std::optional<Seconds> FirstRunTime;
  Seconds LastRunTime{};
  bool LastRunWentWrong = false;
  /// By build: the wall times of its timed runs, fastest first.
  std::map<std::string, std::multiset<Seconds>, std::less<>> RunTimes;
  std::vector<Gpu> Gpus;
  const unsigned NumSteps;
  unsigned StepsBegun = 0;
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
