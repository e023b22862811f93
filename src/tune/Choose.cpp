// Each candidate's time on each kind of launch is known, so the time of any
// list of candidates can be computed. The best candidate of the general tier
// goes last. The best of each more specific tier goes before those already
// chosen, if it gains clearly on the launches that pass its guard. So a fact is
// assumed only where it pays, and a launch that breaks it still finds the more
// general variants.
//
// A check of buffers can fail on another input by chance: the allocator may
// place two buffers side by side, and an unused pointer may be uninitialized.
// So a winner that has this check is followed by its tier's best candidate
// without it.

#include "tune/Choose.h"

#include "profile/Propose.h"
#include "tune/Tuner.h"

using namespace llvm;

namespace warpheat {

/// The host's time for a guard, and the extra time for each buffer and each
/// step that computes a range; see bench/launches.
static constexpr uint64_t DispatchNs = 150;
static constexpr uint64_t BufferNs = 100;
static constexpr uint64_t BoundStepNs = 4;
/// A copy on the GPU is a launch of its own, which is not timed with the
/// kernel.
static constexpr uint64_t CopyNs = 3000;
/// This is more than MinSpeedup, since the best of dozens is partly luck, and a
/// winner must still be confirmed.
static constexpr double MinChosenSpeedup = 1.02;
/// A process that loses less than this does not count as slowed down.
static constexpr uint64_t MinLossNs = 100000;

uint64_t guardNs(const BuiltKernel &Kernel, StringRef Name) {
  uint64_t MostNs = 0;
  for (const BuiltVariant &Variant : Kernel.Variants)
    if (Variant.Name == Name)
      MostNs =
          std::max(MostNs, (BufferNs * Variant.Assumed.Buffers.size()) +
                               (BoundStepNs * Variant.Assumed.Bounds.size()) +
                               (CopyNs * Variant.NumCopies));
  return DispatchNs + MostNs;
}

/// Returns the time of these launches with the first of \p Names whose guard
/// they pass, or else with the generic kernel.
static uint64_t timeOf(const LaunchKind &Kind, ArrayRef<std::string> Names) {
  for (const std::string &Name : Names)
    if (const auto Time = Kind.ByVariant.find(Name);
        Time != Kind.ByVariant.end())
      return Time->second;
  return Kind.GenericNs;
}

/// Returns the effect of putting \p Name before \p Others, on the launches that
/// pass its guard. The candidate wins only if it slows no process down.
static TimeComparison effectOf(const std::string &Name,
                               ArrayRef<std::string> Others,
                               ArrayRef<LaunchKind> Kinds) {
  TimeComparison Total;
  std::map<unsigned, TimeComparison> ByProcess;
  for (const LaunchKind &Kind : Kinds) {
    if (!Kind.ByVariant.contains(Name))
      continue;
    for (TimeComparison *Sum : {&Total, &ByProcess[Kind.Process]}) {
      Sum->BeforeNs += timeOf(Kind, Others);
      Sum->AfterNs += Kind.ByVariant.at(Name);
      Sum->Launches += Kind.Launches;
    }
  }
  Total.Wins =
      Total.speedup() >= MinChosenSpeedup &&
      none_of(make_second_range(ByProcess), [](const TimeComparison &Part) {
        return Part.AfterNs > Part.BeforeNs + MinLossNs &&
               Part.speedup() * MinChosenSpeedup < 1;
      });
  return Total;
}

Verdict verdictOf(const std::string &Name, ArrayRef<LaunchKind> Kinds) {
  if (effectOf(Name, {}, Kinds).Launches == 0)
    return {.Outcome = Verdict::Untimed,
            .Reason = "no launch passed its guard",
            .FailedGuard = true};
  Verdict Alone = {.Outcome = Verdict::Lost};
  for (const LaunchKind &Kind : Kinds) {
    Alone.BeforeNs += Kind.GenericNs;
    Alone.AfterNs += timeOf(Kind, Name);
  }
  return Alone;
}

static std::vector<LaunchKind> withCosts(std::vector<LaunchKind> Kinds,
                                         ArrayRef<CandidateCosts> AllCosts) {
  for (LaunchKind &Kind : Kinds)
    for (const CandidateCosts &Costs : AllCosts)
      if (Kind.ByVariant.contains(Costs.Name))
        Kind.ByVariant[Costs.Name] +=
            (Kind.Launches * Costs.GuardNs) +
            static_cast<uint64_t>(Costs.Risk *
                                  static_cast<double>(Kind.GenericNs));
  return Kinds;
}

/// Returns the candidate that gains most if it goes before \p Chosen, or null
/// if none gains clearly.
static const CandidateCosts *bestOf(ArrayRef<const CandidateCosts *> Entrants,
                                    ArrayRef<std::string> Chosen,
                                    ArrayRef<LaunchKind> Kinds) {
  const CandidateCosts *Best = nullptr;
  double BestGain = 0;
  for (const CandidateCosts *Costs : Entrants) {
    const TimeComparison Effect = effectOf(Costs->Name, Chosen, Kinds);
    const double Gain =
        static_cast<double>(Effect.BeforeNs) -
        (static_cast<double>(Effect.AfterNs) * (1 + Costs->Penalty));
    if (Effect.Wins && (!Best || Gain > BestGain)) {
      Best = Costs;
      BestGain = Gain;
    }
  }
  return Best;
}

std::vector<std::string> chooseVariants(ArrayRef<CandidateCosts> AllCosts,
                                        ArrayRef<LaunchKind> Kinds) {
  const std::vector<LaunchKind> KindsWithCosts = withCosts(Kinds, AllCosts);
  std::map<std::pair<Tier, StringRef>, std::vector<const CandidateCosts *>>
      ByTier;
  for (const CandidateCosts &Costs : AllCosts)
    ByTier[{kindOfTier(Costs.Name), tierOf(Costs.Name)}].push_back(&Costs);

  std::vector<std::string> Chosen;
  for (auto &[Key, InTier] : ByTier) {
    const CandidateCosts *Best = bestOf(InTier, Chosen, KindsWithCosts);
    if (!Best)
      continue;
    erase_if(InTier, std::mem_fn(&CandidateCosts::ChecksBuffers));
    if (Best->ChecksBuffers && Key.first != Tier::Exact)
      if (const CandidateCosts *Backup = bestOf(InTier, Chosen, KindsWithCosts))
        Chosen.insert(Chosen.begin(), Backup->Name);
    Chosen.insert(Chosen.begin(), Best->Name);
  }
  return Chosen;
}

} // namespace warpheat
