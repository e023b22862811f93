// A rehearsal gives each candidate's time on each kind of launch, so the time
// of any list of them can be worked out. The best of the general tier goes
// last. The best of each narrower tier goes before those already chosen, if it
// gains clearly on the launches that it would take. The host's time for a guard
// counts against its variant.

#include "tune/Rehearsed.h"

#include "profile/Propose.h"

using namespace llvm;

namespace warpheat {

/// The best of dozens is partly luck, and a winner must still be confirmed.
static constexpr double MinRehearsedSpeedup = 1.02;

using Kinds = ArrayRef<RehearsedLaunches>;

/// With the first of \p Names that may take them.
static uint64_t timeOf(const RehearsedLaunches &Kind,
                       ArrayRef<std::string> Names) {
  for (const std::string &Name : Names)
    if (const auto Own = Kind.ByVariant.find(Name); Own != Kind.ByVariant.end())
      return Own->second;
  return Kind.GenericNs;
}

/// Of putting \p Name before \p Others, on the launches that it takes.
static Margin marginOf(const std::string &Name, ArrayRef<std::string> Others,
                       Kinds All) {
  Margin Measured;
  for (const RehearsedLaunches &Kind : All) {
    if (!Kind.ByVariant.contains(Name))
      continue;
    Measured.BeforeNs += timeOf(Kind, Others);
    Measured.AfterNs += Kind.ByVariant.at(Name);
    Measured.Launches += Kind.Launches;
  }
  Measured.Wins = Measured.speedup() >= MinRehearsedSpeedup;
  return Measured;
}

static Verdict verdictOf(const std::string &Name, Kinds All) {
  if (marginOf(Name, {}, All).Launches == 0)
    return {.Outcome = Verdict::Untimed,
            .Reason = "no launch passed its guard"};
  Verdict Own = {.Outcome = Verdict::Lost};
  for (const RehearsedLaunches &Kind : All) {
    Own.BeforeNs += Kind.GenericNs;
    Own.AfterNs += timeOf(Kind, Name);
  }
  return Own;
}

/// Adds to each variant's time that of its guard.
static std::vector<RehearsedLaunches>
withGuards(std::vector<RehearsedLaunches> All, const std::string &Kernel,
           const GuardCost &GuardNs) {
  for (RehearsedLaunches &Kind : All)
    for (auto &[Name, Nanoseconds] : Kind.ByVariant)
      Nanoseconds += Kind.Launches * GuardNs(Kernel, Name);
  return All;
}

static std::vector<std::string> choose(ArrayRef<std::string> Names, Kinds All) {
  std::map<std::pair<Tier, StringRef>, std::vector<std::string>> ByTier;
  for (const std::string &Name : Names)
    ByTier[{kindOfTier(Name), tierOf(Name)}].push_back(Name);

  std::vector<std::string> Chosen;
  for (const auto &Rivals : make_second_range(ByTier)) {
    const std::string *Best = nullptr;
    uint64_t BestGain = 0;
    for (const std::string &Name : Rivals) {
      const Margin Own = marginOf(Name, Chosen, All);
      if (Own.Wins && Own.BeforeNs - Own.AfterNs > BestGain) {
        Best = &Name;
        BestGain = Own.BeforeNs - Own.AfterNs;
      }
    }
    if (Best)
      Chosen.insert(Chosen.begin(), *Best);
  }
  return Chosen;
}

Selection chooseRehearsed(const Rehearsals &Measured, const GuardCost &GuardNs,
                          Selection &Built, Verdicts &Found) {
  Selection Winners;
  for (const auto &[Kernel, All] : Measured) {
    // The launches that are missing may be those that matter.
    if (any_of(All, [](const RehearsedLaunches &Kind) {
          return Kind.GenericNs == 0;
        }))
      continue;
    const auto Own = Built.extract(Kernel);
    if (!Own)
      continue;
    for (const std::string &Name : Own.mapped())
      Found[Kernel][Name] = verdictOf(Name, All);
    if (auto Names = choose(Own.mapped(), withGuards(All, Kernel, GuardNs));
        !Names.empty())
      Winners[Kernel] = std::move(Names);
  }
  return Winners;
}

} // namespace warpheat
