#include "cli/Experiment.h"

#include "support/Messages.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral InstrumentedBuild = "instrumented";

Error Experiment::alone(function_ref<Error()> Run) const {
  return Gpus.empty() ? Run() : takeTurn(Gpus.front(), Run);
}

void Experiment::limitTime(Seconds Extra) {
  constexpr double HangFactor = 10;
  constexpr Seconds HangAllowance{5};
  Runs.limitTime(static_cast<unsigned>(
      ((RunTime * HangFactor) + HangAllowance + Extra).count()));
}

Error Experiment::runWithTimers(StringRef Name, Environment Variables) {
  if (any_of(Gpus, std::mem_fn(&Gpu::isAmd)))
    addPreload(Variables, Scratch.library("hip-timer.so"));
  if (none_of(Gpus, std::mem_fn(&Gpu::isNvidia)))
    addPreload(Variables, Scratch.library("openmp-timer.so"));
  return alone([&] {
    const Stopwatch Watch;
    Error Failure = Runs.run(Name, Variables);
    LastRunTime = Watch.elapsed();
    LastRunWentWrong = Failure && Name != PlainBuild;
    return Failure;
  });
}

Expected<KernelTimes> Experiment::time(StringRef Name,
                                       const Environment &Variables) {
  return timeKernels([&](Environment All) {
    All.insert(Variables.begin(), Variables.end());
    Error Failure = runWithTimers(Name, std::move(All));
    if (!Failure)
      RunTime = LastRunTime;
    return Failure;
  });
}

Error Experiment::repairResults() {
  return LastRunWentWrong ? runWithTimers(PlainBuild, {}) : Error::success();
}

Error Experiment::train() {
  if (Error Failure = Runs.Program->make(
          InstrumentedBuild,
          {.Flags = {"-fprofile-generate-gpu"},
           .Options = {.Heat = true, .Divergence = Divergence}}))
    return Failure;
  LastRunWentWrong = true;
  if (Error Failure =
          alone([&] { return Runs.runCounting(InstrumentedBuild); }))
    return Failure;
  if (Error Failure = Runs.counts().moveInto(Trained))
    return Failure;
  if (deviceTargets(Trained).empty())
    return failure(
        "training left no device counts; the command must compile the "
        "kernels' source, and --run must run {0} to a normal exit",
        Program);
  LastRunWentWrong = false;
  return Error::success();
}

Error Experiment::makeWithProfile(StringRef Name,
                                  const Environment &Variables) {
  const std::string Folder = Scratch.file(Name + ".heat");
  if (Error Failure = writeProfile(Folder, Trained))
    return Failure;
  return Runs.Program->make(Name, {{"-fprofile-use-gpu=" + Folder}, Variables});
}

Expected<Race> Experiment::raceWithProfile(StringRef Name) {
  if (Error Failure = makeWithProfile(Name))
    return Failure;
  return race([&] { return time(PlainBuild); }, {[&] { return time(Name); }});
}

void Experiment::decide(Tuning &Tuned) {
  for (const std::string &Target : deviceTargets(Trained)) {
    const auto Used = find_if(Gpus, [&](const Gpu &Candidate) {
      return StringRef(Target).starts_with(Candidate.Target);
    });
    Tuned.Gpu = (Used != Gpus.end() ? *Used : Gpus.front()).Name;
    Trained[Target].Tuned = Tuned;
  }
}

} // namespace warpheat
