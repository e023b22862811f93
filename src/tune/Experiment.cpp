#include "tune/Experiment.h"

#include "support/Heartbeat.h"
#include "support/Messages.h"

using namespace llvm;

namespace warpheat {

void Experiment::announce(const Twine &Description) {
  // The last step is repeated if its build fails.
  StepsStarted = std::min(StepsStarted + 1, NumSteps);
  say("[{0}/{1}] {2}", StepsStarted, NumSteps, Description);
}

Error Experiment::runWithGpuLock(StringRef Name, function_ref<Error()> Run) {
  auto TimeRun = [&] {
    const Heartbeat Alive("running the " + Name.str() + " build");
    const Stopwatch Watch;
    Error Failure = Run();
    LastRunTime = Watch.elapsed();
    LastRunFailed = Failure && Name != PlainBuild;
    return Failure;
  };
  return Gpus.empty() ? TimeRun() : withGpuLock(Gpus.front(), TimeRun);
}

void Experiment::limitTime(Seconds Extra) {
  constexpr double HangFactor = 10;
  constexpr Seconds HangAllowance{5};
  UserProgram.limitTime(static_cast<unsigned>(
      ((RunTime * HangFactor) + HangAllowance + Extra).count()));
}

Error Experiment::runWithTimers(StringRef Name, RunSettings Settings) {
  Environment &Variables = Settings.Variables;
  if (Settings.Job.TimesFolder && gpu().isNvidia())
    Variables[abi::InjectionVariable] = gpu().Timer;
  if (any_of(Gpus, std::mem_fn(&Gpu::isAmd)))
    addPreload(Variables, Scratch.library("hip-timer.so"));
  if (none_of(Gpus, std::mem_fn(&Gpu::isNvidia)))
    addPreload(Variables, Scratch.library("openmp-timer.so"));
  return runWithGpuLock(Name, [&] { return UserProgram.run(Name, Settings); });
}

Expected<KernelTimes> Experiment::time(StringRef Name, RunSettings Settings) {
  return timeKernels([&](const RunSettings &Timed) {
    Settings.Job.TimesFolder = Timed.Job.TimesFolder;
    Error Failure = runWithTimers(Name, Settings);
    if (!Failure) {
      RunTime = LastRunTime;
      RunTimes[Name.str()].insert(RunTime);
      FirstRunTime = FirstRunTime.value_or(RunTime);
    }
    return Failure;
  });
}

Error Experiment::repairResults() {
  return LastRunFailed ? runWithTimers(PlainBuild, {}) : Error::success();
}

Expected<Race> Experiment::raceWithProfile(StringRef Name, double FirstGap) {
  if (Error Failure = makeWithProfile(Name).takeError())
    return Failure;
  // Earlier runs were made under other conditions, the first with cold caches.
  RunTimes.clear();
  return race([&] { return time(PlainBuild); }, {[&] { return time(Name); }},
              FirstGap);
}

/// The time to start CUDA and read files varies by more than most kernels take.
/// So the command counts as slower only if every one of its runs is slower, by
/// a margin.
Expected<double> Experiment::findSlowdown(StringRef Name) {
  // The CPU device takes time to compile each variant that it loads.
  const Seconds Allowance{std::getenv(abi::TuneOnCpuVariable) ? 2 : 0.02};
  const auto &Before = RunTimes[PlainBuild.str()];
  const auto &After = RunTimes[Name.str()];
  while (*After.begin() > (*Before.rbegin() * MinSpeedup) + Allowance) {
    if (After.size() >= RoundsPerRace)
      return *Before.begin() / *After.begin();
    for (const StringRef Build : {StringRef(PlainBuild), Name})
      if (Error Failure = time(Build).takeError())
        return Failure;
  }
  return 1;
}

void Experiment::noteRunTimes(Tuning &Tuned) const {
  auto Fastest = [&](StringRef Build) {
    const auto Times = RunTimes.find(Build);
    return std::chrono::duration_cast<std::chrono::nanoseconds>(
               Times == RunTimes.end() ? FirstRunTime.value_or(RunTime)
                                       : *Times->second.begin())
        .count();
  };
  Tuned.RunBeforeNs = Fastest(PlainBuild);
  Tuned.RunAfterNs = Fastest(Tuned.changesBuild() ? TunedBuild : PlainBuild);
}

void Experiment::decide(Tuning &Tuned) {
  for (const std::string &Target : deviceTargets(Trained)) {
    const auto Used = find_if(Gpus, [&](const Gpu &Device) {
      return StringRef(Target).starts_with(Device.Target);
    });
    Tuned.Gpu = (Used != Gpus.end() ? *Used : Gpus.front()).Name;
    Trained[Target].Tuned = Tuned;
  }
}

} // namespace warpheat
