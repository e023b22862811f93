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
  /// \p UserCheck names the options with which the user checks each run's
  /// results.
  Experiment(Program &UserProgram, std::string UserCheck, std::vector<Gpu> Gpus,
             unsigned NumSteps, const ScratchFolder &Scratch)
      : UserProgram(UserProgram), Scratch(Scratch),
        UserCheck(std::move(UserCheck)), Gpus(std::move(Gpus)),
        NumSteps(NumSteps) {}

  /// Prints the number and description of the step that begins.
  void announce(const llvm::Twine &Description);
  /// Calls \p Run, which runs the named build, while holding the GPU's lock.
  llvm::Error runWithGpuLock(llvm::StringRef Name,
                             llvm::function_ref<llvm::Error()> Run);
  /// Makes the named build with the current profile.
  llvm::Expected<BuiltKernels>
  makeWithProfile(llvm::StringRef Name,
                  VariantSet Variants = VariantSet::Chosen) {
    return UserProgram.makeWithProfile(Name, Trained, Variants);
  }
  /// Sets the time after which a run counts as hung: far longer than a usual
  /// run, plus \p Extra.
  void limitTime(Seconds Extra);
  /// Runs the named build with the timers for its GPUs.
  llvm::Error runWithTimers(llvm::StringRef Name, RunSettings Settings);
  llvm::Expected<KernelTimes> time(llvm::StringRef Name,
                                   RunSettings Settings = {});
  /// If the last run was of a changed build and failed, runs the plain build,
  /// so that the program's files end with the right results.
  llvm::Error repairResults();
  /// Makes the named build, and races it against the plain build.
  llvm::Expected<Race> raceWithProfile(llvm::StringRef Name,
                                       double FirstGap = ClearGap);
  /// Returns the whole command's speedup with the named build if that is
  /// clearly slower, and otherwise 1. It must follow a race, and may make more
  /// runs.
  llvm::Expected<double> findSlowdown(llvm::StringRef Name);
  /// Stores in \p Tuned the wall times of the plain build and of the kept
  /// build.
  void noteRunTimes(Tuning &Tuned) const;
  /// Records the decision for each trained target, and names the GPU in it.
  void decide(Tuning &Tuned);

  const Gpu &gpu() const { return Gpus.front(); }

  Program &UserProgram;
  Profile Trained;
  const ScratchFolder &Scratch;
  const Stopwatch SinceStart;
  /// The wall time of the last timed run that succeeded.
  Seconds RunTime{};
  /// The options with which the user checks each run's results; empty for none.
  const std::string UserCheck;

private:
  /// The wall time of the first run, which is always of the user's unchanged
  /// program.
  std::optional<Seconds> FirstRunTime;
  Seconds LastRunTime{};
  bool LastRunFailed = false;
  /// The wall times of each build's timed runs, fastest first.
  std::map<std::string, std::multiset<Seconds>, std::less<>> RunTimes;
  std::vector<Gpu> Gpus;
  const unsigned NumSteps;
  unsigned StepsStarted = 0;
};

// The two ways to tune a trained program. If the result changes the build, the
// changed build is TunedBuild.

/// Decides whether to use branch weights, for all kernels or for none.
llvm::Expected<Tuning> tuneWeights(Experiment &Session);
/// Finds the best variants of each kernel within \p Budget. \p Plain has the
/// times from a run of the plain build.
llvm::Expected<Tuning> tuneVariants(Experiment &Session,
                                    const KernelTimes &Plain, Seconds Budget);

} // namespace warpheat

#endif
