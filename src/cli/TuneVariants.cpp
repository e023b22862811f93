#include "cli/Experiment.h"

#include "launcher/Instrument.h"
#include "launcher/Variants.h"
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
/// A run that takes this many times as long as it should, and a little more, is
/// taken to hang.
static constexpr double HangFactor = 10;
static constexpr Seconds HangAllowance{5};
/// Rehearsals may take as long as a run for each candidate, and this for each
/// kernel.
static constexpr Seconds RehearsalPerKernel{2};

namespace {

class VariantTuner {
public:
  VariantTuner(Experiment &Lab, const KernelTimes &Plain, Seconds Budget)
      : Lab(Lab), Budget(Budget), Results(compareKernels(Plain, Plain)) {}

  Expected<Tuning> run();

private:
  uint64_t runsLeft() const;
  void allowTime(Seconds Extra);
  Error recordLaunches();
  Expected<Selection> buildCandidates();
  Expected<KernelTimes> timeCandidates(const Selection &Tried);
  Selection rehearse(Selection &Untried);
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
  BuiltKernels Built;
  const GuardCost GuardNs = guardCostIn(Built);
  Verdicts Found;
  std::vector<KernelResult> Results;
  bool FinalBuildFailed = false;
};

} // namespace

/// Besides the final build and its race.
uint64_t VariantTuner::runsLeft() const {
  const double Runs =
      (Budget - Lab.SinceStart.elapsed() - BuildTime) / Lab.RunTime;
  return static_cast<uint64_t>(std::clamp(Runs - RunsToConfirm, 0.0, 1e9));
}

void VariantTuner::allowTime(Seconds Extra) {
  Lab.Runs.limitTime(static_cast<unsigned>(
      (Lab.RunTime * HangFactor + HangAllowance + Extra).count()));
}

/// Counters can change what occupancy queries answer, and so the launches.
Error VariantTuner::recordLaunches() {
  if (Error Failure = Lab.Runs.Program->make(
          RecordingBuild, {.Flags = {"-fprofile-generate-gpu"},
                           .Options = {.CounterUpdate = NoCounters}}))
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
  return Error::success();
}

Expected<Selection> VariantTuner::buildCandidates() {
  const std::string Folder = Lab.Scratch.file("kernels");
  if (Error Failure = makeFolder(Folder))
    return Failure;
  const Stopwatch Watch;
  if (Error Failure = Lab.makeWithProfile(
          CandidatesBuild,
          {{BuildAllVariable, "1"}, {KernelsFolderVariable, Folder}}))
    return Failure;
  BuildTime = Watch.elapsed();
  Expected<std::vector<std::string>> Files =
      findFiles(Folder, BuiltKernelsSuffix);
  if (!Files)
    return Files.takeError();
  if (Error Failure = readBuiltKernels(*Files).moveInto(Built))
    return Failure;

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

/// Leaves in \p Untried the kernels that still need a run for each candidate.
Selection VariantTuner::rehearse(Selection &Untried) {
  // Only CUDA's runtime and timer can save and restore a GPU's memory.
  if (!deviceTargets(Lab.Trained).front().starts_with("sm_"))
    return {};
  size_t Runs = 0;
  for (const auto &Own : make_second_range(Untried))
    Runs = std::max(Runs, Own.size());
  const Seconds Allowed =
      std::min(Lab.RunTime * Runs + RehearsalPerKernel * Untried.size(),
               Lab.RunTime * runsLeft());
  Rehearsals Measured;
  allowTime(Allowed);
  Error Failure = Lab.alone([&] {
    return rehearseKernels(
               [&](const Environment &Variables) {
                 return Lab.Runs.run(CandidatesBuild, Variables);
               },
               Allowed.count())
        .moveInto(Measured);
  });
  allowTime({});
  if (Failure)
    say("      trying them in one run failed, so each gets its own: {0}",
        StringRef(toString(std::move(Failure))).split('\n').first);
  return chooseRehearsed(Measured, GuardNs, Untried, Found);
}

Tuning VariantTuner::conclude(const Selection &Kept, std::string Reason) const {
  Tuning Tuned = {.Reason = std::move(Reason), .Kernels = Results};
  for (KernelResult &Kernel : Tuned.Kernels) {
    if (Found.contains(Kernel.Name))
      Kernel.Verdicts = Found.at(Kernel.Name);
    if (!Kept.contains(Kernel.Name))
      continue;
    for (const std::string &Name : Kept.at(Kernel.Name)) {
      auto IsIt = [&](const auto &Other) { return Other.Name == Name; };
      Kernel.Variants.push_back(*find_if(Proposed.at(Kernel.Name), IsIt));
      Kernel.Variants.back().Grafted = Built.at(Kernel.Name).Grafted;
      Verdict &Own = Kernel.Verdicts[Name];
      Own.Outcome = Verdict::Kept;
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
  if (Error Failure = Lab.makeWithProfile(TunedBuild))
    return Failure;
  return Lab.time(TunedBuild).takeError();
}

Expected<Tuning> VariantTuner::confirm(Selection Winners) {
  say("[4/4] confirming the variants of {0} with the final build",
      counted(Winners.size(), "kernel"));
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
  if (!Winners.empty())
    return confirm(std::move(Winners));
  say("[4/4] no win to confirm");
  return keepPlain(runsLeft() == 0 ? "the budget ran out before a clear win"
                                   : "no candidate was a clear win");
}

Expected<Tuning> VariantTuner::run() {
  allowTime({});
  if (runsLeft() == 0)
    return keepPlain("the budget is too short to time a candidate");
  say("[3/4] recording launches, and building the candidates");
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
  Selection Untried = *Names;
  Selection Winners = rehearse(Untried);
  Expected<Tuning> Tuned = choose(Untried, Winners);
  if (!Tuned || !FinalBuildFailed || Winners.empty() || runsLeft() == 0)
    return Tuned;
  // A rehearsal does not show which candidate changes the result.
  say("      giving each candidate a run of its own");
  return choose(*Names, {});
}

Expected<Tuning> tuneVariants(Experiment &Lab, const KernelTimes &Plain,
                              Seconds Budget) {
  return VariantTuner(Lab, Plain, Budget).run();
}

} // namespace warpheat
