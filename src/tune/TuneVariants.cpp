#include "tune/Rehearse.h"

#include "profile/BuiltKernels.h"
#include "profile/Counts.h"
#include "profile/Merge.h"
#include "profile/Propose.h"
#include "support/Messages.h"
#include "tune/Rehearsed.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral RecordingBuild = "recording";
static constexpr StringLiteral CandidatesBuild = "candidates";
static constexpr uint64_t RunsToConfirm = 2 * uint64_t{RoundsPerRace};

namespace {

class VariantTuner {
public:
  VariantTuner(Experiment &Lab, const KernelTimes &Plain, Seconds Budget)
      : Lab(Lab), Budget(Budget), Results(compareKernels(Plain, Plain)),
        Rehearsed(Lab, Launched, Plain) {}

  Expected<Tuning> run();

private:
  uint64_t runsLeft() const;
  Error recordLaunches();
  Expected<Selection> buildCandidates();
  Expected<KernelTimes> timeCandidates(const Selection &Tried);
  Error compareTwins(const Selection &Doubtful);
  Expected<Selection> rehearse(Selection &Names, Selection &Untried);
  void runUserCheck(Selection &Winners);
  Expected<Tuning> confirm(Selection Winners);
  Expected<Tuning> choose(const Selection &Untried, Selection Winners);
  Error leaveOutLosers(const Selection &Winners);
  Tuning conclude(const Selection &Kept, std::string Reason) const;
  Tuning keepPlain(const Twine &Cause) const {
    return conclude({}, ("Kept the plain build: " + Cause + ".").str());
  }

  Experiment &Lab;
  const Seconds Budget;
  /// Of the last build; the final one has fewer variants, and takes no longer.
  Seconds BuildTime{};
  Candidates Proposed;
  /// As the build that records them describes them.
  BuiltKernels Launched;
  BuiltKernels Built;
  const GuardCost GuardNs = guardCostIn(Built);
  Verdicts Found;
  std::vector<KernelResult> Results;
  Rehearsing Rehearsed;
  bool FinalBuildFailed = false;
};

} // namespace

/// Besides the final build and its race.
uint64_t VariantTuner::runsLeft() const {
  const double Runs =
      (Budget - Lab.SinceStart.elapsed() - BuildTime) / Lab.RunTime;
  return static_cast<uint64_t>(std::clamp(Runs - RunsToConfirm, 0.0, 1e9));
}

Error VariantTuner::recordLaunches() {
  if (Error Failure =
          Lab.Subject.makeRecording(RecordingBuild).moveInto(Launched))
    return Failure;
  const std::string Folder = Lab.Scratch.file("launches");
  Expected<KernelTimes> Times = Lab.time(
      RecordingBuild, {{"LLVM_PROFILE_FILE", joinPath(Folder, "%m.profraw")}});
  if (!Times)
    return Times.takeError();
  Expected<Profile> Recorded =
      sys::fs::exists(Folder) ? merge({Folder}) : Profile();
  if (!Recorded)
    return Recorded.takeError();

  LaunchFacts &Facts = Lab.Trained[HostTarget.str()].Launches;
  Facts = launchFacts(*Recorded);
  for (auto &[Kernel, Classes] : Facts)
    for (const auto &[Shape, Nanoseconds] : (*Times)[Kernel].ByShape)
      addTime(Classes, isRegion(Kernel) ? ArrayRef<int64_t>() : Shape,
              Nanoseconds);
  Proposed = propose(Facts);
  for (KernelResult &Kernel : Results)
    Kernel.Line = Launched[Kernel.Name].Line;
  std::erase_if(Launched, [&](const auto &Kernel) {
    return !Times->contains(Kernel.first);
  });
  return Error::success();
}

Expected<Selection> VariantTuner::buildCandidates() {
  const Stopwatch Watch;
  Tuning Planned = {.Kernels = Results};
  for (KernelResult &Kernel : Planned.Kernels)
    if (Proposed.contains(Kernel.Name))
      Kernel.Variants = Proposed.at(Kernel.Name);
  Lab.decide(Planned);
  if (Error Failure = Lab.makeWithProfile(CandidatesBuild, VariantSet::Trials)
                          .moveInto(Built))
    return Failure;
  BuildTime = Watch.elapsed();

  Selection Names;
  for (const auto &[Kernel, Own] : Built) {
    for (const BuiltVariant &Variant : Own.Variants) {
      if (!Variant.Declined.empty())
        Found[Kernel][Variant.Name] = {.Outcome = Verdict::Declined,
                                       .Reason = Variant.Declined};
      else if (!is_contained(Names[Kernel], Variant.Name))
        Names[Kernel].push_back(Variant.Name);
    }
  }
  return Names;
}

Expected<KernelTimes> VariantTuner::timeCandidates(const Selection &Tried) {
  // An empty value would count as none.
  std::string Listed = ",";
  for (const auto &[Kernel, Names] : Tried)
    for (const std::string &Name : Names)
      Listed += variantId(Kernel, Name) + ",";
  return Lab.time(CandidatesBuild, {{abi::TrialVariable, Listed}});
}

Error VariantTuner::compareTwins(const Selection &Doubtful) {
  say("      comparing variants of {0} again, with nothing fused",
      counted(Doubtful.size(), "kernel"));
  Tuning Planned = conclude(Doubtful, "");
  Lab.decide(Planned);
  return Rehearsed.tryTwins(Doubtful);
}

/// Takes out of \p Names the candidates that must not run. Returns the winners
/// among the rest, and gives \p Untried the kernels that still need a run for
/// each candidate.
Expected<Selection> VariantTuner::rehearse(Selection &Names,
                                           Selection &Untried) {
  Expected<Rehearsals> Measured = Rehearsed.tryVariants(
      CandidatesBuild, Names, Lab.RunTime * static_cast<double>(runsLeft()));
  if (!Measured)
    return Measured.takeError();
  // Twins take a build, so at first only the winners get them. If one of those
  // is wrong, so do all that could take its place.
  for (bool IsFirst = true;; IsFirst = false) {
    Rehearsed.Results.removeUnfit(Names, Found);
    Untried = Names;
    const Selection Winners =
        chooseRehearsed(*Measured, GuardNs, Untried, Found);
    Selection Contenders = Untried;
    for (const auto &[Kernel, Own] : Rehearsed.Results.needingTwins(Winners))
      Contenders[Kernel] = IsFirst ? Own : Names.at(Kernel);
    const Selection Doubtful = Rehearsed.Results.needingTwins(Contenders);
    if (Doubtful.empty())
      return Winners;
    if (Error Failure = compareTwins(Doubtful))
      return Failure;
  }
}

/// A variant that stands behind another may get no launch in the final build.
/// So one that only the user's check can vouch for gets a run by itself.
void VariantTuner::runUserCheck(Selection &Winners) {
  for (auto &[Kernel, Names] : Winners) {
    if (Names.size() == 1)
      continue;
    erase_if(Names, [&](const std::string &Name) {
      if (!Rehearsed.Results.needsUserCheck(Kernel, Name))
        return false;
      const Selection Alone = {{Kernel, {Name}}};
      Expected<KernelTimes> Times = timeCandidates(Alone);
      if (Times && (*Times)[Kernel].VariantLaunches != 0)
        return false;
      drop(Alone,
           Times ? "no launch passed its guard" : toString(Times.takeError()),
           Found);
      return true;
    });
  }
  std::erase_if(Winners,
                [](const auto &Winner) { return Winner.second.empty(); });
}

Tuning VariantTuner::conclude(const Selection &Kept, std::string Reason) const {
  Tuning Tuned = {.Reason = std::move(Reason), .Kernels = Results};
  for (KernelResult &Kernel : Tuned.Kernels) {
    if (Found.contains(Kernel.Name))
      Kernel.Verdicts = Found.at(Kernel.Name);
    if (!Kept.contains(Kernel.Name))
      continue;
    Kernel.Fingerprints = Built.at(Kernel.Name).Fingerprints;
    for (const std::string &Name : Kept.at(Kernel.Name)) {
      auto IsIt = [&](const auto &Other) { return Other.Name == Name; };
      Kernel.Variants.push_back(*find_if(Proposed.at(Kernel.Name), IsIt));
      Kernel.Variants.back().Grafted = Built.at(Kernel.Name).Grafted;
      Verdict &Own = Kernel.Verdicts[Name];
      Own.Outcome = Verdict::Kept;
      Own.Checked = Rehearsed.Results.describe(Kernel.Name, Name);
      for (const BuiltVariant &Variant : Built.at(Kernel.Name).Variants)
        if (IsIt(Variant) && Variant.Declined.empty())
          Own.Reason = describe(Variant.Assumed);
    }
  }
  return Tuned;
}

/// That changes no other kernel's code, so their times stand.
Error VariantTuner::leaveOutLosers(const Selection &Winners) {
  Tuning Planned = conclude(Winners, "");
  Lab.decide(Planned);
  if (Error Failure = Lab.makeWithProfile(TunedBuild).takeError())
    return Failure;
  return Lab.time(TunedBuild).takeError();
}

Expected<Tuning> VariantTuner::confirm(Selection Winners) {
  Lab.announce(formatv("confirming the variants of {0} with the final build",
                       counted(Winners.size(), "kernel")));
  Tuning Planned = conclude(Winners, "");
  Lab.decide(Planned);
  Expected<Race> Raced = Lab.raceWithProfile(TunedBuild);
  if (!Raced)
    return Raced.takeError();
  const Trial &Result = Raced->Trials.front();
  if (!Result.Failure.empty()) {
    say("dropped all variants: {0}", Result.Failure);
    drop(Winners, Result.Failure, Found);
    FinalBuildFailed = true;
    return keepPlain(StringRef(Result.Failure).split('\n').first);
  }

  const size_t NumLost = std::erase_if(Winners, [&](const auto &Winner) {
    const auto &[Kernel, Names] = Winner;
    const auto Measured = Result.Kernels.find(Kernel);
    if (Measured == Result.Kernels.end())
      return true;
    if (repaysDispatch(Measured->second, GuardNs(Kernel, Names.front())))
      return false;
    for (const std::string &Name : Names)
      Found[Kernel][Name] = Measured->second.verdict(Verdict::Lost);
    return true;
  });
  if (Winners.empty())
    return keepPlain("the variants' gain was not confirmed when timed again");

  Margin Total;
  std::vector<KernelResult> Timed = Results;
  for (KernelResult &Kernel : Timed) {
    if (const auto Measured = Result.Kernels.find(Kernel.Name);
        Measured != Result.Kernels.end()) {
      Kernel = Measured->second.result(Kernel.Name);
      if (Measured->second.VariantLaunches != 0 &&
          !Winners.contains(Kernel.Name))
        Kernel.AfterNs = Kernel.BeforeNs;
    }
    Total.BeforeNs += Kernel.BeforeNs;
    Total.AfterNs += Kernel.AfterNs;
  }
  if (Total.speedup() <= 1)
    return keepPlain(
        formatv("with variants, all kernels together measured {0:F3}x",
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

  Results = std::move(Timed);
  return conclude(Winners,
                  formatv("Kept variants of {0}: all kernels together "
                          "measured {1:F3}x in the final build.",
                          counted(Winners.size(), "kernel"), Total.speedup()));
}

/// Adds the winners among \p Untried, and confirms them all.
Expected<Tuning> VariantTuner::choose(const Selection &Untried,
                                      Selection Winners) {
  Expected<Selection> More =
      search(Untried,
             {[&](const Selection &Tried) { return timeCandidates(Tried); },
              [&] { return runsLeft(); }, GuardNs},
             Found);
  if (!More)
    return More.takeError();
  Winners.merge(*More);
  runUserCheck(Winners);
  if (!Winners.empty())
    return confirm(std::move(Winners));
  Lab.announce("no win to confirm");
  return keepPlain(runsLeft() == 0 ? "the budget ran out before a clear win"
                                   : "no candidate was a clear win");
}

Expected<Tuning> VariantTuner::run() {
  Lab.limitTime({});
  if (runsLeft() == 0)
    return keepPlain("the budget is too short to time a candidate");
  Lab.announce("recording launches, and building the candidates");
  if (Error Failure = recordLaunches())
    return Failure;
  Expected<Selection> Names = buildCandidates();
  if (!Names) {
    say("{0}", toString(Names.takeError()));
    // That fails too if the user has interrupted.
    if (Error Failure = Lab.time(PlainBuild).takeError())
      return Failure;
    return keepPlain("the build with the candidates failed");
  }
  if (Names->empty())
    return keepPlain("no kernel has a candidate that could be built");

  size_t Total = 0;
  for (const auto &Own : make_second_range(*Names))
    Total += Own.size();
  say("      timing {0} of {1}; a run takes {2:F1} s",
      counted(Total, "candidate"), counted(Names->size(), "kernel"),
      Lab.RunTime.count());
  Selection Untried;
  Expected<Selection> Winners = rehearse(*Names, Untried);
  if (!Winners)
    return Winners.takeError();
  if (Names->empty())
    return keepPlain("no candidate was shown to give the same results");
  Expected<Tuning> Tuned = choose(Untried, *Winners);
  if (!Tuned || !FinalBuildFailed || Winners->empty() || runsLeft() == 0)
    return Tuned;
  // Only a run with each shows which the user's check objects to.
  say("      giving each candidate a run of its own");
  if (const Selection Doubtful = Rehearsed.Results.needingTwins(*Names);
      !Doubtful.empty())
    if (Error Failure = compareTwins(Doubtful))
      return Failure;
  Rehearsed.Results.removeUnfit(*Names, Found);
  return choose(*Names, {});
}

Expected<Tuning> tuneVariants(Experiment &Lab, const KernelTimes &Plain,
                              Seconds Budget) {
  return VariantTuner(Lab, Plain, Budget).run();
}

} // namespace warpheat
