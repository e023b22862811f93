#include "profile/Merge.h"
#include "support/Messages.h"
#include "tune/Search.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral RecordingBuild = "recording";
/// The host's time at each launch, even of a kernel without variants.
static constexpr uint64_t LookupNs = 40;

namespace {

/// Records launches, has the candidates searched, and confirms the winners.
class VariantTuner {
public:
  VariantTuner(Experiment &Lab, const KernelTimes &Plain, Seconds Budget)
      : Lab(Lab), Searched(Lab, Launched, Plain, Budget) {}

  Expected<Tuning> run();

private:
  Error recordLaunches();
  bool isConfirmed(const std::string &Kernel, ArrayRef<std::string> Names,
                   const Trial &Result);
  Error leaveOutLosers(const Selection &Winners);
  Expected<Tuning> confirm(Selection Winners);
  Tuning conclude(const Selection &Kept, const Twine &Reason) const {
    Tuning Tuned = Searched.conclude(Kept);
    Tuned.Reason = Reason.str();
    return Tuned;
  }
  Tuning keepPlain(const Twine &Cause) const {
    return conclude({}, "Kept the plain build: " + Cause + ".");
  }

  Experiment &Lab;
  /// As the build that records them describes them.
  BuiltKernels Launched;
  Search Searched;
  bool FinalBuildFailed = false;
};

} // namespace

Error VariantTuner::recordLaunches() {
  if (Error Failure =
          Lab.Subject.makeRecording(RecordingBuild).moveInto(Launched))
    return Failure;
  const std::string Folder = Lab.Scratch.file("launches");
  Expected<KernelTimes> Times = Lab.time(
      RecordingBuild,
      {.Variables = {{"LLVM_PROFILE_FILE", joinPath(Folder, "%m.profraw")}}});
  if (!Times)
    return Times.takeError();
  Expected<Profile> Recorded =
      sys::fs::exists(Folder) ? merge({Folder}) : Profile();
  if (!Recorded)
    return Recorded.takeError();

  LaunchFacts &Facts = Lab.Trained[HostTarget.str()].Launches;
  Facts = launchFacts(*Recorded);
  for (auto &[Kernel, Classes] : Facts) {
    for (const auto &[Shape, Nanoseconds] : (*Times)[Kernel].ByShape)
      addTime(Classes, isRegion(Kernel) ? ArrayRef<int64_t>() : Shape,
              Nanoseconds);
    for (LaunchClass &Class : Classes)
      for (auto &[Name, Seen] : Class.Fields)
        Seen.Steers = is_contained(Launched[Kernel].Steering, Name);
  }
  for (KernelResult &Kernel : Searched.Results)
    Kernel.Line = Launched[Kernel.Name].Line;
  std::erase_if(Launched, [&](const auto &Kernel) {
    return !Times->contains(Kernel.first);
  });
  return Error::success();
}

/// True if the kernel has gained clearly in the race, and more than its guards
/// cost the host.
bool VariantTuner::isConfirmed(const std::string &Kernel,
                               ArrayRef<std::string> Names,
                               const Trial &Result) {
  const Margin Measured =
      Result.Kernels.contains(Kernel) ? Result.Kernels.at(Kernel) : Margin();
  if (Measured.Wins && Measured.VariantLaunches != 0 &&
      Measured.BeforeNs - Measured.AfterNs >=
          guardNs(Searched.Built.at(Kernel), Names.front()) *
              Measured.VariantLaunches)
    return true;
  for (const std::string &Name : Names)
    Searched.Found[Kernel][Name] =
        Measured.VariantLaunches != 0
            ? Measured.verdict(Verdict::Lost)
            : Verdict{.Outcome = Verdict::Dropped,
                      .Reason =
                          "no launch of the final build reached it (a graph's "
                          "kernels need `warpheat run`)"};
  return false;
}

/// That changes no other kernel's code, so their times stand.
Error VariantTuner::leaveOutLosers(const Selection &Winners) {
  Searched.plan(Winners);
  if (Error Failure = Lab.makeWithProfile(TunedBuild).takeError())
    return Failure;
  return Lab.Subject.compilesVariantsIn() ? Lab.time(TunedBuild).takeError()
                                          : Error::success();
}

Expected<Tuning> VariantTuner::confirm(Selection Winners) {
  if (Winners.empty()) {
    Lab.announce("no win to confirm");
    return keepPlain(Searched.WhyNone);
  }
  Lab.announce(formatv("confirming the variants of {0} with the final build",
                       counted(Winners.size(), "kernel")));
  Searched.plan(Winners);
  Expected<Race> Raced = Lab.raceWithProfile(TunedBuild, ConfirmingGap);
  if (!Raced)
    return Raced.takeError();
  const Trial &Result = Raced->Trials.front();
  if (!Result.Failure.empty()) {
    say("dropped all variants: {0}", Result.Failure);
    FinalBuildFailed = true;
    return keepPlain(StringRef(Result.Failure).split('\n').first);
  }

  const size_t NumLost = std::erase_if(Winners, [&](const auto &Winner) {
    return !isConfirmed(Winner.first, Winner.second, Result);
  });
  if (Winners.empty())
    return keepPlain("the variants' gain was not confirmed when timed again");

  Margin Total;
  std::vector<KernelResult> Timed = Searched.Results;
  for (KernelResult &Kernel : Timed) {
    if (const auto Found = Result.Kernels.find(Kernel.Name);
        Found != Result.Kernels.end()) {
      const Margin &Measured = Found->second;
      const bool HasLost =
          Measured.VariantLaunches != 0 && !Winners.contains(Kernel.Name);
      Kernel.Launches = Measured.Launches;
      Kernel.BeforeNs = Measured.BeforeNs;
      Kernel.AfterNs = HasLost ? Measured.BeforeNs : Measured.AfterNs;
    }
    Total.Launches += Kernel.Launches;
    Total.BeforeNs += Kernel.BeforeNs;
    Total.AfterNs += Kernel.AfterNs;
  }
  if (Total.AfterNs + (Total.Launches * LookupNs) >= Total.BeforeNs)
    return keepPlain(
        formatv("with variants, all kernels together measured {0:F3}x, which "
                "does not repay looking for them at each launch",
                Total.speedup()));
  Expected<double> Slowdown = Lab.findSlowdown(TunedBuild);
  if (!Slowdown)
    return Slowdown.takeError();
  if (*Slowdown < 1)
    return keepPlain(formatv("with variants, kernels measured {0:F3}x, but the "
                             "whole command {1:F3}x",
                             Total.speedup(), *Slowdown));
  if (NumLost != 0)
    if (Error Failure = leaveOutLosers(Winners))
      return Failure;

  Searched.Results = std::move(Timed);
  return conclude(Winners,
                  formatv("Kept variants of {0}: all kernels together "
                          "measured {1:F3}x in the final build.",
                          counted(Winners.size(), "kernel"), Total.speedup()));
}

Expected<Tuning> VariantTuner::run() {
  Lab.limitTime({});
  if (Searched.runsLeft() == 0)
    return keepPlain("the budget is too short to time a candidate");
  Lab.announce("recording launches, and building the candidates");
  if (Error Failure = recordLaunches())
    return Failure;
  Expected<Selection> Winners = Searched.run();
  if (!Winners)
    return Winners.takeError();
  Expected<Tuning> Tuned = confirm(*Winners);
  if (Tuned && FinalBuildFailed && Searched.runsLeft() != 0) {
    // Only a run with each shows which the user's check objects to.
    say("      giving each candidate a run of its own");
    FinalBuildFailed = false;
    if (Error Failure = Searched.runEachAlone().moveInto(*Winners))
      return Failure;
    Tuned = confirm(*Winners);
  }
  if (!Tuned || !FinalBuildFailed)
    return Tuned;
  drop(*Winners, "the final build failed with it", Searched.Found);
  return conclude({}, Tuned->Reason);
}

Expected<Tuning> tuneVariants(Experiment &Lab, const KernelTimes &Plain,
                              Seconds Budget) {
  return VariantTuner(Lab, Plain, Budget).run();
}

} // namespace warpheat
