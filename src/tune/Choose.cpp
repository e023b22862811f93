// Each candidate's time on each kind of launch is known, so the time of any
// list of them can be worked out. The best of the general tier goes last. The
// best of each narrower tier goes before those already chosen, if it gains
// clearly on the launches that it would take. So a fact is assumed only where
// it pays, and a launch that breaks it still finds the wider variants.

#include "tune/Choose.h"

#include "profile/Propose.h"
#include "tune/Tuner.h"

using namespace llvm;

namespace warpheat {

/// What a guard takes, and each buffer in it besides; see bench/launches.
static constexpr uint64_t DispatchNs = 150;
static constexpr uint64_t BufferNs = 100;
static constexpr uint64_t BoundStepNs = 4;
/// A copy on the GPU is a launch of its own, which is not timed with the
/// kernel.
static constexpr uint64_t CopyNs = 3000;
/// The best of dozens is partly luck, and a winner must still be confirmed.
static constexpr double MinChosenSpeedup = 1.02;
/// No process notices a smaller loss.
static constexpr uint64_t LeastLossNs = 100000;

uint64_t guardNs(const BuiltKernel &Kernel, StringRef Name) {
  uint64_t Dearest = 0;
  for (const BuiltVariant &Variant : Kernel.Variants)
    if (Variant.Name == Name)
      Dearest =
          std::max(Dearest, (BufferNs * Variant.Assumed.Buffers.size()) +
                                (BoundStepNs * Variant.Assumed.Bounds.size()) +
                                (CopyNs * Variant.NumCopies));
  return DispatchNs + Dearest;
}

/// With the first of \p Names that may take them.
static uint64_t timeOf(const LaunchKind &Kind, ArrayRef<std::string> Names) {
  for (const std::string &Name : Names)
    if (const auto Time = Kind.ByVariant.find(Name);
        Time != Kind.ByVariant.end())
      return Time->second;
  return Kind.GenericNs;
}

/// Returns the effect of putting \p Name before \p Others, on the launches that
/// it takes. It wins only if it slows no process down.
static Margin marginOf(const std::string &Name, ArrayRef<std::string> Others,
                       ArrayRef<LaunchKind> All) {
  Margin Total;
  std::map<unsigned, Margin> ByProcess;
  for (const LaunchKind &Kind : All) {
    if (!Kind.ByVariant.contains(Name))
      continue;
    for (Margin *Sum : {&Total, &ByProcess[Kind.Process]}) {
      Sum->BeforeNs += timeOf(Kind, Others);
      Sum->AfterNs += Kind.ByVariant.at(Name);
      Sum->Launches += Kind.Launches;
    }
  }
  Total.Wins = Total.speedup() >= MinChosenSpeedup &&
               none_of(make_second_range(ByProcess), [](const Margin &Part) {
                 return Part.AfterNs > Part.BeforeNs + LeastLossNs &&
                        Part.speedup() * MinChosenSpeedup < 1;
               });
  return Total;
}

Verdict verdictOf(const std::string &Name, ArrayRef<LaunchKind> Kinds) {
  if (marginOf(Name, {}, Kinds).Launches == 0)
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

static std::vector<LaunchKind> withCosts(std::vector<LaunchKind> All,
                                         ArrayRef<Entrant> Entrants) {
  for (LaunchKind &Kind : All)
    for (const Entrant &Next : Entrants)
      if (Kind.ByVariant.contains(Next.Name))
        Kind.ByVariant[Next.Name] +=
            (Kind.Launches * Next.GuardNs) +
            static_cast<uint64_t>(Next.Risk *
                                  static_cast<double>(Kind.GenericNs));
  return All;
}

std::vector<std::string> chooseVariants(ArrayRef<Entrant> Entrants,
                                        ArrayRef<LaunchKind> Kinds) {
  const std::vector<LaunchKind> All = withCosts(Kinds, Entrants);
  std::map<std::pair<Tier, StringRef>, std::vector<const Entrant *>> ByTier;
  for (const Entrant &Next : Entrants)
    ByTier[{kindOfTier(Next.Name), tierOf(Next.Name)}].push_back(&Next);

  std::vector<std::string> Chosen;
  for (const auto &Rivals : make_second_range(ByTier)) {
    const Entrant *Best = nullptr;
    double BestGain = 0;
    for (const Entrant *Next : Rivals) {
      const Margin Effect = marginOf(Next->Name, Chosen, All);
      const double Gain =
          static_cast<double>(Effect.BeforeNs) -
          (static_cast<double>(Effect.AfterNs) * (1 + Next->Handicap));
      if (Effect.Wins && (!Best || Gain > BestGain)) {
        Best = Next;
        BestGain = Gain;
      }
    }
    if (Best)
      Chosen.insert(Chosen.begin(), Best->Name);
  }
  return Chosen;
}

} // namespace warpheat
