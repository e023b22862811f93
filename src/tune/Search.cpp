// The best candidates of each round are built and timed again in the next. So
// the last round alone decides, and a winner has been measured more than once.
// Refine.cpp proposes each round's new candidates.

#include "tune/Search.h"

#include "support/Messages.h"
#include "tune/Refine.h"

using namespace llvm;

namespace warpheat {

static constexpr unsigned MaxRounds = 3;
/// The last round is skipped if the search would then take longer than both
/// this time and this many runs.
static constexpr Seconds UsualSearchTime{40};
static constexpr double UsualSearchRuns = 20;
static constexpr uint64_t RunsToConfirm = 2 * uint64_t{RoundsPerRace};
/// A candidate's penalty grows with each level of facts about memory, and
/// shrinks with each group of other facts that it leaves out.
static constexpr double PenaltyPerMemoryLevel = 0.02;
static constexpr double PenaltyPerGroup = 0.004;

Search::Search(Experiment &Session, const BuiltKernels &Launched,
               const KernelTimes &Plain, Seconds Budget)
    : Results(compareKernels(Plain, Plain)), Session(Session),
      Launched(Launched), Budget(Budget), Rehearsals(Session, Launched, Plain),
      Trials({[this](const Selection &Tried) { return timeWith(Tried); },
              [this] { return runsLeft(); }},
             facts(), Proposed, AllVerdicts) {}

uint64_t Search::runsLeft() const {
  const double Runs =
      (Budget - Session.SinceStart.elapsed() - BuildTime) / Session.RunTime;
  return static_cast<uint64_t>(std::clamp(Runs - RunsToConfirm, 0.0, 1e9));
}

Tuning Search::conclude(const Selection &Kept) const {
  Tuning Tuned = {.Kernels = Results};
  for (KernelResult &Kernel : Tuned.Kernels) {
    if (AllVerdicts.contains(Kernel.Name))
      Kernel.Verdicts = AllVerdicts.at(Kernel.Name);
    if (!Kept.contains(Kernel.Name))
      continue;
    const BuiltKernel Code =
        Built.contains(Kernel.Name) ? Built.at(Kernel.Name) : BuiltKernel();
    Kernel.Fingerprints = Code.Fingerprints;
    for (const std::string &Name : Kept.at(Kernel.Name)) {
      Kernel.Variants.push_back(*findCandidate(Proposed.at(Kernel.Name), Name));
      Kernel.Variants.back().Grafted = Code.Grafted;
      Verdict &Decision = Kernel.Verdicts[Name];
      Decision.Outcome = Verdict::Kept;
      Decision.Checked = Rehearsals.Results.describe(Kernel.Name, Name);
      for (const BuiltVariant &Variant : Code.Variants)
        if (Variant.Name == Name && Variant.Declined.empty())
          Decision.Reason = describe(Variant.Assumed);
    }
  }
  return Tuned;
}

void Search::plan(const Selection &Kept) {
  Tuning Planned = conclude(Kept);
  Session.decide(Planned);
}

Error Search::build(const Selection &ToBuild) {
  const std::string Name =
      NumRounds == 0 ? "candidates" : "candidates-" + utostr(NumRounds + 1);
  const Stopwatch Watch;
  plan(ToBuild);
  Expected<BuiltKernels> Compiled =
      Session.makeWithProfile(Name, VariantSet::Trials);
  if (!Compiled)
    return Compiled.takeError();
  BuildTime = Watch.elapsed();
  Build = Name;
  ++NumRounds;
  addKernels(Built, *Compiled);

  Remaining.clear();
  for (const auto &[Kernel, Code] : *Compiled)
    for (const BuiltVariant &Variant : Code.Variants)
      if (!Variant.Declined.empty())
        AllVerdicts[Kernel][Variant.Name] = {.Outcome = Verdict::Declined,
                                             .Reason = Variant.Declined};
      else if (!is_contained(Remaining[Kernel], Variant.Name))
        Remaining[Kernel].push_back(Variant.Name);
  return Error::success();
}

Expected<KernelTimes> Search::timeWith(const Selection &Tried) {
  RunJob Job = {.SelectsVariants = true};
  for (const auto &[Kernel, Names] : Tried)
    for (const std::string &Name : Names)
      Job.Variants.push_back(variantId(Kernel, Name));
  return Session.time(Build, {std::move(Job)});
}

Error Search::compareTwins(const Selection &Differed) {
  if (Differed.empty())
    return Error::success();
  say("      comparing variants of {0} again, without fused multiply-adds",
      counted(Differed.size(), "kernel"));
  plan(Differed);
  return Rehearsals.tryTwins(Differed);
}

/// Times \p Names in whole runs. In those a candidate replaces the generic
/// kernel, so its twin must be compared first if it needs one.
Error Search::timeInWholeRuns(Selection Names) {
  if (Error Failure = compareTwins(Rehearsals.Results.needingTwins(Names)))
    return Failure;
  for (const std::string &Kernel : make_first_range(Names))
    Remaining.erase(Kernel);
  Rehearsals.Results.removeUnfit(Names, AllVerdicts);
  Expected<Timings> Times = Trials.time(Names);
  if (!Times)
    return Times.takeError();
  for (auto &[Kernel, Kinds] : *Times) {
    Measured[Kernel] = std::move(Kinds);
    Remaining[Kernel] = Names.at(Kernel);
  }
  return Error::success();
}

Error Search::measure() {
  size_t Total = 0;
  Selection LeftOut;
  const auto Proposers = proposersFor(facts());
  for (auto &[Kernel, Names] : Remaining) {
    // Later rounds already propose no more candidates than this limit.
    while (NumRounds == 1 &&
           Names.size() > mostCandidates(Proposers.at(Kernel))) {
      AllVerdicts[Kernel][Names.back()] = {
          .Outcome = Verdict::Untimed,
          .Reason =
              "the kernel's launches take too long to time every candidate"};
      LeftOut[Kernel].push_back(Names.back());
      Names.pop_back();
    }
    Total += Names.size();
  }
  say("      round {0}: timing {1} of {2}; a run takes {3:F1} s", NumRounds,
      counted(Total, "candidate"), counted(Remaining.size(), "kernel"),
      Session.RunTime.count());
  if (Error Failure =
          Rehearsals
              .tryVariants(Build, Remaining, std::move(LeftOut),
                           Session.RunTime * static_cast<double>(runsLeft()))
              .moveInto(Measured))
    return Failure;
  for (auto &[Kernel, Names] : Remaining)
    erase(Names, abi::CountingName);
  for (auto &KernelVerdicts : make_second_range(AllVerdicts))
    KernelVerdicts.erase(abi::CountingName);
  Rehearsals.Results.removeUnfit(Remaining, AllVerdicts);

  // A kernel with any untimed kind of launch gets whole runs, since those
  // launches may be the ones that matter.
  Selection Untimed = Remaining;
  std::erase_if(Untimed, [&](const auto &Kernel) {
    return Measured.contains(Kernel.first) &&
           all_of(Measured.at(Kernel.first),
                  [](const LaunchKind &Kind) { return Kind.GenericNs != 0; });
  });
  return timeInWholeRuns(std::move(Untimed));
}

CandidateCosts Search::costsOf(const std::string &Kernel,
                               const std::string &Name) {
  const Candidate &Tried = *findCandidate(Proposed.at(Kernel), Name);
  CandidateCosts Costs = {
      .Name = Name,
      .GuardNs = guardNs(Built.at(Kernel), Name),
      .Penalty = (PenaltyPerMemoryLevel * Tried.Memory) -
                 (PenaltyPerGroup * popcount(droppedGroups(Name))),
      .ChecksBuffers =
          any_of(Built.at(Kernel).Variants, [&](const BuiltVariant &Variant) {
            return Variant.Name == Name && !Variant.Assumed.Buffers.empty();
          })};
  // If memory is not as assumed, the launch runs the code of the candidate that
  // assumes nothing about memory.
  if (const auto Fallback = AllVerdicts[Kernel].find(
          StringRef(Name).split("+memory-").first.str());
      Tried.Memory != NoMemory && Fallback != AllVerdicts[Kernel].end() &&
      Fallback->second.BeforeNs != 0)
    Costs.Risk = std::max((1 / Fallback->second.speedup()) - 1, 0.0);
  return Costs;
}

Selection Search::choose() {
  Rehearsals.Results.removeUnfit(Remaining, AllVerdicts);
  Selection Winners;
  for (const auto &[Kernel, Names] : Remaining) {
    for (const std::string &Name : Names)
      AllVerdicts[Kernel][Name] = verdictOf(Name, Measured.at(Kernel));
    std::vector<CandidateCosts> AllCosts;
    for (const std::string &Name : Names)
      AllCosts.push_back(costsOf(Kernel, Name));
    if (auto Chosen = chooseVariants(AllCosts, Measured.at(Kernel));
        !Chosen.empty())
      Winners[Kernel] = std::move(Chosen);
  }
  return Winners;
}

/// Returns the winners, each tier's best, and each tier without choices, which
/// is its baseline. If \p IsBrief, returns only the winners and the general
/// tier's best.
static std::vector<std::string>
worthTimingAgain(ArrayRef<std::string> Names, ArrayRef<std::string> Winners,
                 const std::map<std::string, Verdict> &AllVerdicts,
                 bool IsBrief) {
  std::map<StringRef, std::pair<double, StringRef>> BestByTier;
  for (const std::string &Name : Names)
    if (auto &Best = BestByTier[tierOf(Name)];
        AllVerdicts.at(Name).speedup() > Best.first)
      Best = {AllVerdicts.at(Name).speedup(), Name};
  std::vector<std::string> Again;
  copy_if(Names, std::back_inserter(Again), [&](const std::string &Name) {
    const bool IsBest = BestByTier[tierOf(Name)].second == Name;
    return is_contained(Winners, Name) ||
           (IsBrief ? IsBest && tierOf(Name) == GeneralTier
                    : IsBest || tierOf(Name) == Name);
  });
  return Again;
}

/// Returns the next round's candidates, or none if no candidate is new.
Selection Search::nextRound(const Selection &Winners) {
  for (const auto &[Kernel, Settings] : std::exchange(Rehearsals.Settings, {}))
    for (LaunchClass &Class : facts()[Kernel])
      Class.Fields.insert(Settings.begin(), Settings.end());

  Selection ToBuild;
  bool HasNew = false;
  for (auto &[Kernel, KernelProposer] : proposersFor(facts())) {
    std::vector<std::string> NeverRan;
    for (const auto &[Name, Decision] : AllVerdicts[Kernel])
      if (Decision.FailedGuard)
        NeverRan.push_back(Name);
    const auto Names = Remaining.contains(Kernel)
                           ? ArrayRef(Remaining.at(Kernel))
                           : ArrayRef<std::string>();
    if (Names.empty() && !is_contained(NeverRan, GeneralTier))
      continue;
    KernelProposer.SiteCounts = Rehearsals.Counts[Kernel];
    const auto Best = Winners.contains(Kernel) ? ArrayRef(Winners.at(Kernel))
                                               : ArrayRef<std::string>();
    const std::vector<Candidate> New = nextCandidates(
        KernelProposer, {Proposed.at(Kernel), Names, Measured[Kernel], Best,
                         Rehearsals.Registers[Kernel], NeverRan});
    ToBuild[Kernel] = worthTimingAgain(Names, Best, AllVerdicts.at(Kernel),
                                       /*IsBrief=*/Names.size() >=
                                           mostCandidates(KernelProposer));
    append_range(ToBuild[Kernel],
                 map_range(New, std::mem_fn(&Candidate::Name)));
    append_range(Proposed[Kernel], New);
    HasNew |= !New.empty();
  }
  return HasNew ? ToBuild : Selection();
}

bool Search::hasTimeForRound(Seconds LastRoundTook) const {
  const bool HasBudget = std::isfinite(Budget.count());
  return NumRounds < MaxRounds &&
         Session.RunTime * static_cast<double>(runsLeft()) > LastRoundTook &&
         (NumRounds + 1 < MaxRounds || HasBudget ||
          SinceStart.elapsed() + LastRoundTook <
              std::max(UsualSearchTime, Session.RunTime * UsualSearchRuns));
}

/// A variant whose guard comes after another's may get no launch in the final
/// build. So a variant that relies on the user's check gets a run by itself.
void Search::runUserCheck(Selection &Winners) {
  for (auto &[Kernel, Names] : Winners) {
    if (Names.size() == 1)
      continue;
    erase_if(Names, [&](const std::string &Name) {
      if (!Rehearsals.Results.needsUserCheck(Kernel, Name))
        return false;
      const Selection Alone = {{Kernel, {Name}}};
      Expected<KernelTimes> Times = timeWith(Alone);
      if (Times && (*Times)[Kernel].VariantLaunches != 0)
        return false;
      drop(Alone,
           Times ? "no launch passed its guard" : toString(Times.takeError()),
           AllVerdicts);
      return true;
    });
  }
  std::erase_if(Winners,
                [](const auto &Winner) { return Winner.second.empty(); });
}

/// Twins need a build, so at first only the winners get them. If a winner is
/// wrong, all candidates that could replace it get twins too.
Expected<Selection> Search::chooseChecked() {
  for (bool IsFirst = true;; IsFirst = false) {
    Selection Winners = choose();
    Selection Differed = Rehearsals.Results.needingTwins(Winners);
    if (Differed.empty()) {
      runUserCheck(Winners);
      return Winners;
    }
    for (auto &[Kernel, Names] : Differed)
      Names = IsFirst ? Names : Remaining.at(Kernel);
    if (Error Failure = compareTwins(Rehearsals.Results.needingTwins(Differed)))
      return Failure;
  }
}

Expected<Selection> Search::run() {
  Selection ToBuild;
  for (const auto &[Kernel, KernelProposer] : proposersFor(facts())) {
    Proposed[Kernel] =
        firstCandidates(KernelProposer, Launched.contains(Kernel) &&
                                            Launched.at(Kernel).Grafted);
    append_range(ToBuild[Kernel],
                 map_range(Proposed[Kernel], std::mem_fn(&Candidate::Name)));
  }
  WhyNone = "no kernel has a candidate that could be built";
  while (!ToBuild.empty()) {
    const Stopwatch Round;
    if (Error Failure = build(ToBuild)) {
      say("{0}", toString(std::move(Failure)));
      WhyNone = "the build with the candidates failed";
      // This run fails too if the user has interrupted.
      if (Error Interrupt = Session.time(PlainBuild).takeError())
        return Interrupt;
      break;
    }
    if (Remaining.empty())
      break;
    if (Error Failure = measure())
      return Failure;
    WhyNone = "no candidate was a clear win";
    if (runsLeft() == 0)
      WhyNone = "the budget ran out before a clear win";
    else if (Remaining.empty())
      WhyNone = "no candidate was shown to give the same results";
    ToBuild =
        hasTimeForRound(Round.elapsed()) ? nextRound(choose()) : Selection();
  }
  return chooseChecked();
}

Expected<Selection> Search::runEachAlone() {
  if (Error Failure = timeInWholeRuns(Remaining))
    return Failure;
  return chooseChecked();
}

} // namespace warpheat
