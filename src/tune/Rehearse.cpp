#include "tune/Rehearse.h"

#include "support/Messages.h"
#include "support/RegionName.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral TwinsBuild = "twins";
/// Launches are sampled again for as long as a run for each candidate would
/// take, and this for each kernel.
static constexpr Seconds RepeatsPerKernel{2};
/// The first sample of each kind of launch may take this many times as long.
static constexpr double FirstSampleFactor = 20;
/// Each crash costs a run.
static constexpr size_t MaxCrashesPerKernel = 3;
static constexpr unsigned MaxAttempts = 8;
/// For the copies that may be under way, besides the kernels.
static constexpr Seconds BacklogAllowance{0.25};

Rehearsing::Rehearsing(Experiment &Lab, const BuiltKernels &Kernels,
                       const KernelTimes &Plain)
    : Results(Kernels, Lab.UserCheck), Lab(Lab), Kernels(Kernels) {
  for (const auto &Kernel : make_second_range(Plain))
    KernelTime += std::chrono::nanoseconds(Kernel.Nanoseconds);
}

/// No work can be queued for longer than a whole run takes. But a kernel that
/// waits for the program's next step may give up, and must be kept waiting no
/// longer than the kernels' own times explain.
Seconds Rehearsing::longestBacklog() const {
  const bool MayWait =
      any_of(make_second_range(Kernels),
             [](const auto &Kernel) { return Kernel.Effects.MayWait; });
  return (2 * (MayWait ? KernelTime : Lab.RunTime)) + BacklogAllowance;
}

Expected<RehearsalRun> Rehearsing::run(StringRef Build, const Selection &Names,
                                       Seconds Allowed, Selection LeftOut,
                                       LaunchNumbers Repeated) {
  size_t MostCandidates = 0;
  for (const auto &Candidates : make_second_range(Names))
    MostCandidates = std::max(MostCandidates, Candidates.size());
  const Seconds Usual =
      (Lab.RunTime * MostCandidates) + (RepeatsPerKernel * Names.size());
  Allowed = std::min(Allowed, Usual * FirstSampleFactor);
  Lab.limitTime(Allowed);
  Expected<RehearsalRun> Ran = rehearseKernels(
      [&](RunSettings Settings) {
        addPreload(Settings.Variables, Lab.Scratch.library("thread-names.so"));
        // On NVIDIA's GPUs, other runs do without it.
        if (any_of(make_first_range(Names), isRegion))
          addPreload(Settings.Variables,
                     Lab.Scratch.library("openmp-timer.so"));
        return Lab.runWithTimers(Build, std::move(Settings));
      },
      {Kernels, std::min(Usual, Allowed).count(), Allowed.count(),
       longestBacklog().count(), std::move(LeftOut), std::move(Repeated),
       /*ReadsSettings=*/!HasRehearsed});
  Lab.limitTime({});
  if (Ran && Ran->Crashed.empty() && !Ran->Failure.empty())
    say("      the rehearsal failed: {0}",
        StringRef(Ran->Failure).split('\n').first);
  return Ran;
}

Expected<Timings> Rehearsing::tryVariants(StringRef Build,
                                          const Selection &Names,
                                          Selection LeftOut, Seconds Allowed) {
  std::map<std::string, size_t> NumCrashes;
  for (unsigned Attempt = 1;; ++Attempt) {
    Expected<RehearsalRun> Ran = run(Build, Names, Allowed, LeftOut, {});
    if (!Ran)
      return Ran.takeError();
    if (Ran->Crashed.empty() && Ran->Failure.empty()) {
      Results.noteVariants(*Ran);
      for (auto &[Kernel, Launches] : Ran->Doubtful)
        Doubtful[Kernel].merge(Launches);
      for (auto &[Kernel, Counts] : Ran->Registers)
        Registers[Kernel].merge(Counts);
      Settings.merge(Ran->Settings);
      Counts.merge(Ran->Counts);
      HasRehearsed = true;
      return std::move(Ran->Times);
    }
    // A run that ended early may not have reached a launch that differs.
    Ran->Compared.clear();
    const bool GivesUp = Ran->Crashed.empty() || Attempt == MaxAttempts;
    for (const auto &[Kernel, Crashed] : Ran->Crashed) {
      say("      {0} of {1} crashed or hung", Crashed.front(),
          readableName(Kernel));
      append_range(LeftOut[Kernel], Crashed);
      NumCrashes[Kernel] += Crashed.size();
    }
    for (const auto &[Kernel, All] : Names)
      if (GivesUp || NumCrashes[Kernel] >= MaxCrashesPerKernel) {
        append_range(LeftOut[Kernel], All);
        Ran->Skipped[Kernel] = "its rehearsals failed";
      }
    Results.noteVariants(*Ran);
    if (GivesUp)
      return Timings();
  }
}

Error Rehearsing::tryTwins(const Selection &Names) {
  RehearsalRun Ran;
  if (Error Failure =
          Lab.makeWithProfile(TwinsBuild, VariantSet::Twins).takeError())
    say("{0}", toString(std::move(Failure)));
  else if (Error Failure = run(TwinsBuild, Names, Seconds::max(), {}, Doubtful)
                               .moveInto(Ran))
    return Failure;
  Results.noteTwins(Names, Ran.Failure.empty() ? Ran : RehearsalRun());
  return Error::success();
}

} // namespace warpheat
