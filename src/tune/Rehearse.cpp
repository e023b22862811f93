#include "tune/Rehearse.h"

#include "support/Messages.h"
#include "support/RegionName.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral TwinsBuild = "twins";
/// Launches keep being sampled for as long as one run per candidate would take,
/// plus this time for each kernel.
static constexpr Seconds RepeatsPerKernel{2};
/// The first sample of each kind of launch may take this many times as long.
static constexpr double FirstSampleFactor = 20;
/// Each crash costs a run.
static constexpr size_t MaxCrashesPerKernel = 3;
static constexpr unsigned MaxAttempts = 8;
/// The extra time for copies that may be queued besides the kernels.
static constexpr Seconds BacklogAllowance{0.25};

RehearsalRunner::RehearsalRunner(Experiment &Session,
                                 const BuiltKernels &Kernels,
                                 const KernelTimes &Plain)
    : Results(Kernels, Session.UserCheck), Session(Session), Kernels(Kernels) {
  for (const auto &Kernel : make_second_range(Plain))
    KernelTime += std::chrono::nanoseconds(Kernel.Nanoseconds);
}

/// Returns how long to wait for queued GPU work, which is at most one whole
/// run. A kernel that waits for the host may time out, so if there is one, the
/// limit follows from the measured kernel times instead.
Seconds RehearsalRunner::longestBacklog() const {
  const bool MayWait =
      any_of(make_second_range(Kernels),
             [](const auto &Kernel) { return Kernel.Effects.MayWait; });
  return (2 * (MayWait ? KernelTime : Session.RunTime)) + BacklogAllowance;
}

Expected<RehearsalRun> RehearsalRunner::run(StringRef Build,
                                            const Selection &Names,
                                            Seconds Allowed, Selection LeftOut,
                                            LaunchNumbers Repeated) {
  size_t MostCandidates = 0;
  for (const auto &Candidates : make_second_range(Names))
    MostCandidates = std::max(MostCandidates, Candidates.size());
  const Seconds Usual =
      (Session.RunTime * MostCandidates) + (RepeatsPerKernel * Names.size());
  Allowed = std::min(Allowed, Usual * FirstSampleFactor);
  Session.limitTime(Allowed);
  Expected<RehearsalRun> Result = rehearseKernels(
      [&](RunSettings Settings) {
        addPreload(Settings.Variables,
                   Session.Scratch.library("thread-names.so"));
        // On NVIDIA's GPUs, only rehearsals need OpenMP's timer.
        if (any_of(make_first_range(Names), isRegion))
          addPreload(Settings.Variables,
                     Session.Scratch.library("openmp-timer.so"));
        return Session.runWithTimers(Build, std::move(Settings));
      },
      {Kernels, std::min(Usual, Allowed).count(), Allowed.count(),
       longestBacklog().count(), std::move(LeftOut), std::move(Repeated),
       /*ReadsSettings=*/!HasRehearsed});
  Session.limitTime({});
  if (Result && Result->Crashed.empty() && !Result->Failure.empty())
    say("      the rehearsal failed: {0}",
        StringRef(Result->Failure).split('\n').first);
  return Result;
}

Expected<Timings> RehearsalRunner::tryVariants(StringRef Build,
                                               const Selection &Names,
                                               Selection LeftOut,
                                               Seconds Allowed) {
  std::map<std::string, size_t> NumCrashes;
  for (unsigned Attempt = 1;; ++Attempt) {
    Expected<RehearsalRun> Result = run(Build, Names, Allowed, LeftOut, {});
    if (!Result)
      return Result.takeError();
    if (Result->Crashed.empty() && Result->Failure.empty()) {
      Results.noteVariants(*Result);
      for (auto &[Kernel, Launches] : Result->Differed)
        Differed[Kernel].merge(Launches);
      for (auto &[Kernel, Counts] : Result->Registers)
        Registers[Kernel].merge(Counts);
      Settings.merge(Result->Settings);
      Counts.merge(Result->Counts);
      HasRehearsed = true;
      return std::move(Result->Times);
    }
    // A run that ended early may not have reached a launch that differs.
    Result->Compared.clear();
    const bool GivesUp = Result->Crashed.empty() || Attempt == MaxAttempts;
    for (const auto &[Kernel, Crashed] : Result->Crashed) {
      say("      {0} of {1} crashed or hung", Crashed.front(),
          readableName(Kernel));
      append_range(LeftOut[Kernel], Crashed);
      NumCrashes[Kernel] += Crashed.size();
    }
    for (const auto &[Kernel, Candidates] : Names)
      if (GivesUp || NumCrashes[Kernel] >= MaxCrashesPerKernel) {
        append_range(LeftOut[Kernel], Candidates);
        Result->Skipped[Kernel] = "its rehearsals failed";
      }
    Results.noteVariants(*Result);
    if (GivesUp)
      return Timings();
  }
}

Error RehearsalRunner::tryTwins(const Selection &Names) {
  RehearsalRun Result;
  if (Error Failure =
          Session.makeWithProfile(TwinsBuild, VariantSet::Twins).takeError())
    say("{0}", toString(std::move(Failure)));
  else if (Error Failure = run(TwinsBuild, Names, Seconds::max(), {}, Differed)
                               .moveInto(Result))
    return Failure;
  Results.noteTwins(Names, Result.Failure.empty() ? Result : RehearsalRun());
  return Error::success();
}

} // namespace warpheat
