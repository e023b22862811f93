// The best candidates of each round are built and timed again in the next. So
// the last round alone decides, and a winner has been measured more than once.
// Refine.cpp says what is new in each round.

#include "tune/Search.h"

#include "support/Messages.h"
#include "tune/Refine.h"

using namespace llvm;

namespace warpheat {

static constexpr unsigned MaxRounds = 3;
/// The last round is left out if the search would then take longer than this,
/// and than that many runs.
static constexpr Seconds UsualSearchTime{40};
static constexpr double UsualSearchRuns = 20;
static constexpr uint64_t RunsToConfirm = 2 * uint64_t{RoundsPerRace};
/// For each level of facts about memory, and for each group of other facts.
static constexpr double HandicapPerMemoryLevel = 0.02;
static constexpr double HandicapPerGroup = 0.004;

Search::Search(Experiment &Lab, const BuiltKernels &Launched,
               const KernelTimes &Plain, Seconds Budget)
    : Results(compareKernels(Plain, Plain)), Lab(Lab), Launched(Launched),
      Budget(Budget), Rehearsed(Lab, Launched, Plain),
      Trials({[this](const Selection &Tried) { return timeWith(Tried); },
              [this] { return runsLeft(); }},
             facts(), Proposed, Found) {}

uint64_t Search::runsLeft() const {
  const double Runs =
      (Budget - Lab.SinceStart.elapsed() - BuildTime) / Lab.RunTime;
  return static_cast<uint64_t>(std::clamp(Runs - RunsToConfirm, 0.0, 1e9));
}

Tuning Search::conclude(const Selection &Kept) const {
  Tuning Tuned = {.Kernels = Results};
  for (KernelResult &Kernel : Tuned.Kernels) {
    if (Found.contains(Kernel.Name))
      Kernel.Verdicts = Found.at(Kernel.Name);
    if (!Kept.contains(Kernel.Name))
      continue;
    const BuiltKernel Code =
        Built.contains(Kernel.Name) ? Built.at(Kernel.Name) : BuiltKernel();
    Kernel.Fingerprints = Code.Fingerprints;
    for (const std::string &Name : Kept.at(Kernel.Name)) {
      Kernel.Variants.push_back(*findCandidate(Proposed.at(Kernel.Name), Name));
      Kernel.Variants.back().Grafted = Code.Grafted;
      Verdict &Fate = Kernel.Verdicts[Name];
      Fate.Outcome = Verdict::Kept;
      Fate.Checked = Rehearsed.Results.describe(Kernel.Name, Name);
      for (const BuiltVariant &Variant : Code.Variants)
        if (Variant.Name == Name && Variant.Declined.empty())
          Fate.Reason = describe(Variant.Assumed);
    }
  }
  return Tuned;
}

void Search::plan(const Selection &Kept) {
  Tuning Planned = conclude(Kept);
  Lab.decide(Planned);
}

Error Search::build(const Selection &Wanted) {
  const std::string Name =
      NumRounds == 0 ? "candidates" : "candidates-" + utostr(NumRounds + 1);
  const Stopwatch Watch;
  plan(Wanted);
  Expected<BuiltKernels> Made = Lab.makeWithProfile(Name, VariantSet::Trials);
  if (!Made)
    return Made.takeError();
  BuildTime = Watch.elapsed();
  Build = Name;
  ++NumRounds;
  addKernels(Built, *Made);

  Running.clear();
  for (const auto &[Kernel, Code] : *Made)
    for (const BuiltVariant &Variant : Code.Variants)
      if (!Variant.Declined.empty())
        Found[Kernel][Variant.Name] = {.Outcome = Verdict::Declined,
                                       .Reason = Variant.Declined};
      else if (!is_contained(Running[Kernel], Variant.Name))
        Running[Kernel].push_back(Variant.Name);
  return Error::success();
}

Expected<KernelTimes> Search::timeWith(const Selection &Tried) {
  RunJob Job = {.SelectsVariants = true};
  for (const auto &[Kernel, Names] : Tried)
    for (const std::string &Name : Names)
      Job.Variants.push_back(variantId(Kernel, Name));
  return Lab.time(Build, {std::move(Job)});
}

Error Search::compareTwins(const Selection &Doubtful) {
  if (Doubtful.empty())
    return Error::success();
  say("      comparing variants of {0} again, with nothing fused",
      counted(Doubtful.size(), "kernel"));
  plan(Doubtful);
  return Rehearsed.tryTwins(Doubtful);
}

/// There a candidate takes the generic kernel's place, so no doubt may be left.
Error Search::timeInWholeRuns(Selection Names) {
  if (Error Failure = compareTwins(Rehearsed.Results.needingTwins(Names)))
    return Failure;
  for (const std::string &Kernel : make_first_range(Names))
    Running.erase(Kernel);
  Rehearsed.Results.removeUnfit(Names, Found);
  Expected<Timings> Times = Trials.time(Names);
  if (!Times)
    return Times.takeError();
  for (auto &[Kernel, Kinds] : *Times) {
    Measured[Kernel] = std::move(Kinds);
    Running[Kernel] = Names.at(Kernel);
  }
  return Error::success();
}

Error Search::measure() {
  size_t Total = 0;
  Selection LeftOut;
  const auto Proposers = proposersFor(facts());
  for (auto &[Kernel, Names] : Running) {
    // Later rounds have kept to that limit as they proposed.
    while (NumRounds == 1 &&
           Names.size() > mostCandidates(Proposers.at(Kernel))) {
      Found[Kernel][Names.back()] = {.Outcome = Verdict::Untimed,
                                     .Reason = "its launches are too long"};
      LeftOut[Kernel].push_back(Names.back());
      Names.pop_back();
    }
    Total += Names.size();
  }
  say("      round {0}: timing {1} of {2}; a run takes {3:F1} s", NumRounds,
      counted(Total, "candidate"), counted(Running.size(), "kernel"),
      Lab.RunTime.count());
  if (Error Failure =
          Rehearsed
              .tryVariants(Build, Running, std::move(LeftOut),
                           Lab.RunTime * static_cast<double>(runsLeft()))
              .moveInto(Measured))
    return Failure;
  for (auto &[Kernel, Names] : Running)
    erase(Names, abi::CountingName);
  for (auto &Fates : make_second_range(Found))
    Fates.erase(abi::CountingName);
  Rehearsed.Results.removeUnfit(Running, Found);

  // The launches that are missing may be those that matter.
  Selection Untimed = Running;
  std::erase_if(Untimed, [&](const auto &Kernel) {
    return Measured.contains(Kernel.first) &&
           all_of(Measured.at(Kernel.first),
                  [](const LaunchKind &Kind) { return Kind.GenericNs != 0; });
  });
  return timeInWholeRuns(std::move(Untimed));
}

Entrant Search::entrantFor(const std::string &Kernel, const std::string &Name) {
  const Candidate &Tried = *findCandidate(Proposed.at(Kernel), Name);
  Entrant Next = {.Name = Name,
                  .GuardNs = guardNs(Built.at(Kernel), Name),
                  .Handicap =
                      (HandicapPerMemoryLevel * Tried.Memory) -
                      (HandicapPerGroup * popcount(groupsLeftOpen(Name)))};
  // If memory is not as assumed, the launch runs the code of the candidate that
  // assumes nothing of it.
  if (const auto Fallback =
          Found[Kernel].find(StringRef(Name).split("+memory-").first.str());
      Tried.Memory != NoMemory && Fallback != Found[Kernel].end() &&
      Fallback->second.BeforeNs != 0)
    Next.Risk = std::max((1 / Fallback->second.speedup()) - 1, 0.0);
  return Next;
}

Selection Search::choose() {
  Rehearsed.Results.removeUnfit(Running, Found);
  Selection Winners;
  for (const auto &[Kernel, Names] : Running) {
    for (const std::string &Name : Names)
      Found[Kernel][Name] = verdictOf(Name, Measured.at(Kernel));
    std::vector<Entrant> Entrants;
    for (const std::string &Name : Names)
      Entrants.push_back(entrantFor(Kernel, Name));
    if (auto Chosen = chooseVariants(Entrants, Measured.at(Kernel));
        !Chosen.empty())
      Winners[Kernel] = std::move(Chosen);
  }
  return Winners;
}

/// Returns the winners, each tier's best, and what that is measured against.
static std::vector<std::string>
worthTimingAgain(ArrayRef<std::string> Names, ArrayRef<std::string> Winners,
                 const std::map<std::string, Verdict> &Found, bool IsBrief) {
  std::map<StringRef, std::pair<double, StringRef>> BestByTier;
  for (const std::string &Name : Names)
    if (auto &Best = BestByTier[tierOf(Name)];
        Found.at(Name).speedup() > Best.first)
      Best = {Found.at(Name).speedup(), Name};
  std::vector<std::string> Again;
  copy_if(Names, std::back_inserter(Again), [&](const std::string &Name) {
    const bool IsBest = BestByTier[tierOf(Name)].second == Name;
    return is_contained(Winners, Name) ||
           (IsBrief ? IsBest && tierOf(Name) == GeneralTier
                    : IsBest || tierOf(Name) == Name);
  });
  return Again;
}

/// Returns nothing if no candidate is new.
Selection Search::nextRound(const Selection &Winners) {
  for (const auto &[Kernel, Settings] : std::exchange(Rehearsed.Settings, {}))
    for (LaunchClass &Class : facts()[Kernel])
      Class.Fields.insert(Settings.begin(), Settings.end());

  Selection Wanted;
  bool HasNew = false;
  for (auto &[Kernel, Maker] : proposersFor(facts())) {
    std::vector<std::string> NeverRan;
    for (const auto &[Name, Fate] : Found[Kernel])
      if (Fate.FailedGuard)
        NeverRan.push_back(Name);
    const auto Names = Running.contains(Kernel) ? ArrayRef(Running.at(Kernel))
                                                : ArrayRef<std::string>();
    if (Names.empty() && !is_contained(NeverRan, GeneralTier))
      continue;
    Maker.SiteCounts = Rehearsed.Counts[Kernel];
    const auto Best = Winners.contains(Kernel) ? ArrayRef(Winners.at(Kernel))
                                               : ArrayRef<std::string>();
    const std::vector<Candidate> New =
        nextCandidates(Maker, {Proposed.at(Kernel), Names, Measured[Kernel],
                               Best, Rehearsed.Registers[Kernel], NeverRan});
    Wanted[Kernel] =
        worthTimingAgain(Names, Best, Found.at(Kernel),
                         /*IsBrief=*/Names.size() >= mostCandidates(Maker));
    append_range(Wanted[Kernel], map_range(New, std::mem_fn(&Candidate::Name)));
    append_range(Proposed[Kernel], New);
    HasNew |= !New.empty();
  }
  return HasNew ? Wanted : Selection();
}

bool Search::hasTimeForRound(Seconds LastRoundTook) const {
  const bool HasBudget = std::isfinite(Budget.count());
  return NumRounds < MaxRounds &&
         Lab.RunTime * static_cast<double>(runsLeft()) > LastRoundTook &&
         (NumRounds + 1 < MaxRounds || HasBudget ||
          SinceStart.elapsed() + LastRoundTook <
              std::max(UsualSearchTime, Lab.RunTime * UsualSearchRuns));
}

/// A variant that stands behind another may get no launch in the final build.
/// So one that only the user's check can vouch for gets a run by itself.
void Search::runUserCheck(Selection &Winners) {
  for (auto &[Kernel, Names] : Winners) {
    if (Names.size() == 1)
      continue;
    erase_if(Names, [&](const std::string &Name) {
      if (!Rehearsed.Results.needsUserCheck(Kernel, Name))
        return false;
      const Selection Alone = {{Kernel, {Name}}};
      Expected<KernelTimes> Times = timeWith(Alone);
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

/// Twins take a build, so at first only the winners get them. If one of those
/// is wrong, so do all that could take its place.
Expected<Selection> Search::chooseChecked() {
  for (bool IsFirst = true;; IsFirst = false) {
    Selection Winners = choose();
    Selection Doubtful = Rehearsed.Results.needingTwins(Winners);
    if (Doubtful.empty()) {
      runUserCheck(Winners);
      return Winners;
    }
    for (auto &[Kernel, Names] : Doubtful)
      Names = IsFirst ? Names : Running.at(Kernel);
    if (Error Failure = compareTwins(Rehearsed.Results.needingTwins(Doubtful)))
      return Failure;
  }
}

Expected<Selection> Search::run() {
  Selection Wanted;
  for (const auto &[Kernel, Maker] : proposersFor(facts())) {
    Proposed[Kernel] = firstCandidates(Maker, Launched.contains(Kernel) &&
                                                  Launched.at(Kernel).Grafted);
    append_range(Wanted[Kernel],
                 map_range(Proposed[Kernel], std::mem_fn(&Candidate::Name)));
  }
  WhyNone = "no kernel has a candidate that could be built";
  while (!Wanted.empty()) {
    const Stopwatch Round;
    if (Error Failure = build(Wanted)) {
      say("{0}", toString(std::move(Failure)));
      WhyNone = "the build with the candidates failed";
      // That fails too if the user has interrupted.
      if (Error Interrupt = Lab.time(PlainBuild).takeError())
        return Interrupt;
      break;
    }
    if (Running.empty())
      break;
    if (Error Failure = measure())
      return Failure;
    WhyNone = "no candidate was a clear win";
    if (runsLeft() == 0)
      WhyNone = "the budget ran out before a clear win";
    else if (Running.empty())
      WhyNone = "no candidate was shown to give the same results";
    Wanted =
        hasTimeForRound(Round.elapsed()) ? nextRound(choose()) : Selection();
  }
  return chooseChecked();
}

Expected<Selection> Search::runEachAlone() {
  if (Error Failure = timeInWholeRuns(Running))
    return Failure;
  return chooseChecked();
}

} // namespace warpheat
