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

/// Records launches, searches the candidates, and confirms the winners.
class VariantTuner {
public:
  VariantTuner(Experiment &Session, const KernelTimes &Plain, Seconds Budget)
      : Session(Session), Searcher(Session, Launched, Plain, Budget) {}

  Expected<Tuning> run();

private:
  Error recordLaunches();
  bool isConfirmed(const std::string &Kernel, ArrayRef<std::string> Names,
                   const Trial &Result);
  Error leaveOutLosers(const Selection &Winners);
  Expected<Tuning> confirm(Selection Winners);
  Tuning conclude(const Selection &Kept, const Twine &Reason) const {
    Tuning Tuned = Searcher.conclude(Kept);
    Tuned.Reason = Reason.str();
    return Tuned;
  }
  Tuning keepPlain(const Twine &Cause) const {
    return conclude({}, "Kept the plain build: " + Cause + ".");
  }

  Experiment &Session;
  /// The kernels that the program launches, as the recording build describes
  /// them.
  BuiltKernels Launched;
  Search Searcher;
  bool FinalBuildFailed = false;
};

} // namespace

Error VariantTuner::recordLaunches() {
  if (Error Failure =
          Session.UserProgram.makeRecording(RecordingBuild).moveInto(Launched))
    return Failure;
  const std::string Folder = Session.Scratch.file("launches");
  Expected<KernelTimes> Times = Session.time(
      RecordingBuild,
      {.Variables = {{"LLVM_PROFILE_FILE", joinPath(Folder, "%m.profraw")}}});
  if (!Times)
    return Times.takeError();
  Expected<Profile> Recorded =
      sys::fs::exists(Folder) ? merge({Folder}) : Profile();
  if (!Recorded)
    return Recorded.takeError();

  LaunchFacts &Facts = Session.Trained[HostTarget.str()].Launches;
  Facts = launchFacts(*Recorded);
  for (auto &[Kernel, Classes] : Facts) {
    for (const auto &[Shape, Nanoseconds] : (*Times)[Kernel].ByShape)
      addTime(Classes, isRegion(Kernel) ? ArrayRef<int64_t>() : Shape,
              Nanoseconds);
    for (LaunchClass &Class : Classes)
      for (auto &[Name, Seen] : Class.Fields)
        Seen.Steers = is_contained(Launched[Kernel].Steering, Name);
  }
  for (KernelResult &Kernel : Searcher.Results)
    Kernel.Line = Launched[Kernel.Name].Line;
  std::erase_if(Launched, [&](const auto &Kernel) {
    return !Times->contains(Kernel.first);
  });
  return Error::success();
}

/// Returns true if the kernel has gained clearly in the race, and more than its
/// guards cost the host.
bool VariantTuner::isConfirmed(const std::string &Kernel,
                               ArrayRef<std::string> Names,
                               const Trial &Result) {
  const TimeComparison Measured = Result.Kernels.contains(Kernel)
                                      ? Result.Kernels.at(Kernel)
                                      : TimeComparison();
  if (Measured.Wins && Measured.VariantLaunches != 0 &&
      Measured.BeforeNs - Measured.AfterNs >=
          guardNs(Searcher.Built.at(Kernel), Names.front()) *
              Measured.VariantLaunches)
    return true;
  for (const std::string &Name : Names)
    Searcher.AllVerdicts[Kernel][Name] =
        Measured.VariantLaunches != 0
            ? Measured.verdict(Verdict::Lost)
            : Verdict{.Outcome = Verdict::Dropped,
                      .Reason =
                          "no launch in the final build used it (kernels in "
                          "graphs get variants only under `warpheat run`)"};
  return false;
}

/// Makes the final build again with only \p Winners. That changes no other
/// kernel's code, so the race's times stay valid.
Error VariantTuner::leaveOutLosers(const Selection &Winners) {
  Searcher.plan(Winners);
  if (Error Failure = Session.makeWithProfile(TunedBuild).takeError())
    return Failure;
  return Session.UserProgram.compilesVariantsIn()
             ? Session.time(TunedBuild).takeError()
             : Error::success();
}

Expected<Tuning> VariantTuner::confirm(Selection Winners) {
  if (Winners.empty()) {
    Session.announce("no win to confirm");
    return keepPlain(Searcher.WhyNone);
  }
  Session.announce(
      formatv("confirming the variants of {0} with the final build",
              counted(Winners.size(), "kernel")));
  Searcher.plan(Winners);
  Expected<Race> Raced = Session.raceWithProfile(TunedBuild, ConfirmingGap);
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

  TimeComparison Total;
  std::vector<KernelResult> Timed = Searcher.Results;
  for (KernelResult &Kernel : Timed) {
    if (const auto Entry = Result.Kernels.find(Kernel.Name);
        Entry != Result.Kernels.end()) {
      const TimeComparison &Measured = Entry->second;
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
                "does not cover the cost of looking them up at each launch",
                Total.speedup()));
  Expected<double> Slowdown = Session.findSlowdown(TunedBuild);
  if (!Slowdown)
    return Slowdown.takeError();
  if (*Slowdown < 1)
    return keepPlain(formatv("with variants, kernels measured {0:F3}x, but the "
                             "whole command {1:F3}x",
                             Total.speedup(), *Slowdown));
  if (NumLost != 0)
    if (Error Failure = leaveOutLosers(Winners))
      return Failure;

  Searcher.Results = std::move(Timed);
  return conclude(Winners,
                  formatv("Kept variants of {0}: all kernels together "
                          "measured {1:F3}x in the final build.",
                          counted(Winners.size(), "kernel"), Total.speedup()));
}

Expected<Tuning> VariantTuner::run() {
  Session.limitTime({});
  if (Searcher.runsLeft() == 0)
    return keepPlain("the budget is too short to time a candidate");
  Session.announce("recording launches, and building the candidates");
  if (Error Failure = recordLaunches())
    return Failure;
  Expected<Selection> Winners = Searcher.run();
  if (!Winners)
    return Winners.takeError();
  Expected<Tuning> Tuned = confirm(*Winners);
  if (Tuned && FinalBuildFailed && Searcher.runsLeft() != 0) {
    // Only a run with each candidate shows which one fails the user's check.
    say("      giving each candidate a run of its own");
    FinalBuildFailed = false;
    if (Error Failure = Searcher.runEachAlone().moveInto(*Winners))
      return Failure;
    Tuned = confirm(*Winners);
  }
  if (!Tuned || !FinalBuildFailed)
    return Tuned;
  drop(*Winners, "the final build failed with it", Searcher.AllVerdicts);
  return conclude({}, Tuned->Reason);
}

Expected<Tuning> tuneVariants(Experiment &Session, const KernelTimes &Plain,
                              Seconds Budget) {
  return VariantTuner(Session, Plain, Budget).run();
}

} // namespace warpheat
