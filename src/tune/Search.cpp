// Kernels are timed apart, so one run tries a candidate of every kernel, and
// the number of runs does not grow with the number of kernels.
//
// The *heats* give each candidate one run. The best of many single runs is
// partly luck, so the *final* races the best two of each tier, several times
// over. Exact values are fragile, and must also beat the general tier.

#include "tune/Search.h"

#include "profile/Propose.h"

using namespace llvm;

namespace warpheat {

/// What a guard takes, and each buffer in it besides; see bench/launches.
static constexpr uint64_t DispatchNs = 150;
static constexpr uint64_t BufferNs = 100;
/// A copy on the GPU is a launch of its own, which is not timed with the
/// kernel.
static constexpr uint64_t CopyNs = 3000;
static constexpr unsigned FinalistsPerTier = 2;
/// Two kinds of tier, and the generic kernels.
static constexpr uint64_t RunsInFinal =
    uint64_t{(2 * FinalistsPerTier) + 1} * RoundsPerRace;
static constexpr unsigned HeatsPerGenericRun = 8;

GuardCost guardCostIn(const BuiltKernels &Built) {
  return [&Built](const std::string &Kernel, ArrayRef<std::string> Names) {
    uint64_t Dearest = 0;
    for (const BuiltVariant &Variant : Built.at(Kernel).Variants)
      if (is_contained(Names, Variant.Name))
        Dearest =
            std::max(Dearest, (BufferNs * Variant.Assumed.Buffers.size()) +
                                  (CopyNs * Variant.NumCopies));
    return DispatchNs + Dearest;
  };
}

bool repaysDispatch(const Margin &Measured, uint64_t GuardNs) {
  return Measured.Wins && Measured.VariantLaunches != 0 &&
         Measured.BeforeNs - Measured.AfterNs >=
             GuardNs * Measured.VariantLaunches;
}

static bool isGeneral(StringRef Name) { return tierOf(Name) == GeneralTier; }

namespace {

class Searcher {
public:
  Searcher(const Selection &Built, const Testbed &Bed, Verdicts &Found)
      : Built(Built), Bed(Bed), Found(Found) {}

  Error runHeats();
  Expected<Selection> runFinal();

private:
  Error runGeneric();
  void runHeat(const Selection &Tried);
  std::vector<std::string> ranked(const std::string &Kernel, unsigned Place,
                                  bool WithExact) const;
  std::vector<Selection> finalists() const;
  std::vector<std::string> pick(const std::string &Kernel,
                                ArrayRef<Selection> Entrants,
                                ArrayRef<Trial> Trials);

  const Selection &Built;
  const Testbed &Bed;
  Verdicts &Found;
  std::vector<KernelTimes> Generic;
  std::vector<std::pair<Selection, KernelTimes>> Heats;
};

} // namespace

Error Searcher::runGeneric() {
  return Bed.Run({}).moveInto(Generic.emplace_back());
}

void drop(const Selection &Tried, StringRef Failure, Verdicts &Found) {
  for (const auto &[Kernel, Names] : Tried)
    for (const std::string &Name : Names)
      Found[Kernel][Name] = {.Outcome = Verdict::Dropped,
                             .Reason = Failure.split('\n').first.str()};
}

/// A failure is traced to its kernel by halving.
void Searcher::runHeat(const Selection &Tried) {
  if (Bed.RunsLeft() == 0)
    return;
  Expected<KernelTimes> Times = Bed.Run(Tried);
  if (Times) {
    Heats.emplace_back(Tried, std::move(*Times));
    return;
  }
  const std::string Failure = toString(Times.takeError());
  if (Tried.size() == 1)
    return drop(Tried, Failure, Found);
  const auto Middle = std::next(Tried.begin(), std::ssize(Tried) / 2);
  runHeat({Tried.begin(), Middle});
  runHeat({Middle, Tried.end()});
}

Error Searcher::runHeats() {
  for (const auto &[Kernel, Names] : Built)
    for (const std::string &Name : Names)
      Found[Kernel][Name] = {.Outcome = Verdict::Untimed,
                             .Reason = "the budget ran out"};

  const uint64_t Reserved = 1 + std::min(RunsInFinal, Bed.RunsLeft() / 2);
  for (unsigned Turn = 0; Bed.RunsLeft() > Reserved; ++Turn) {
    Selection Tried;
    for (const auto &[Kernel, Names] : Built)
      if (Turn < Names.size())
        Tried[Kernel] = {Names[Turn]};
    if (Tried.empty())
      break;
    if (Turn % HeatsPerGenericRun == 0)
      if (Error Failure = runGeneric())
        return Failure;
    runHeat(Tried);
  }
  if (Generic.empty())
    return Error::success();
  if (Error Failure = runGeneric())
    return Failure;

  for (const auto &[Tried, Times] : Heats) {
    for (const auto &[Kernel, Names] : Tried) {
      const Margin Measured = marginOf(Kernel, Generic, Times);
      Found[Kernel][Names.front()] =
          Measured.VariantLaunches == 0
              ? Verdict{.Outcome = Verdict::Untimed,
                        .Reason = "no launch passed its guard"}
              : Measured.verdict(Verdict::Lost);
    }
  }
  return Error::success();
}

/// Those that took a place, from 0, in their tiers' heats. Behind exact tiers
/// stands the best of the general one, for the launches that they leave.
std::vector<std::string> Searcher::ranked(const std::string &Kernel,
                                          unsigned Place,
                                          bool WithExact) const {
  std::map<StringRef, std::vector<std::pair<double, std::string>>> ByTier;
  for (const auto &[Name, Heat] : Found.at(Kernel))
    if (Heat.AfterNs < Heat.BeforeNs && isGeneral(Name) != WithExact)
      ByTier[tierOf(Name)].emplace_back(-Heat.speedup(), Name);

  std::vector<std::string> Names;
  bool HasPlace = false;
  for (auto &Tier : make_second_range(ByTier)) {
    sort(Tier);
    HasPlace |= Place < Tier.size();
    Names.push_back(Tier[Place < Tier.size() ? Place : 0].second);
  }
  if (!HasPlace)
    return {};
  if (WithExact)
    append_range(Names, ranked(Kernel, 0, /*WithExact=*/false));
  return Names;
}

/// The likeliest to win first.
std::vector<Selection> Searcher::finalists() const {
  std::vector<Selection> Entrants;
  for (unsigned Place = 0; Place < FinalistsPerTier; ++Place) {
    for (const bool WithExact : {true, false}) {
      Selection Entrant;
      for (const std::string &Kernel : make_first_range(Built))
        if (auto Names = ranked(Kernel, Place, WithExact); !Names.empty())
          Entrant[Kernel] = std::move(Names);
      if (!Entrant.empty())
        Entrants.push_back(std::move(Entrant));
    }
  }
  return Entrants;
}

std::vector<std::string> Searcher::pick(const std::string &Kernel,
                                        ArrayRef<Selection> Entrants,
                                        ArrayRef<Trial> Trials) {
  struct Best {
    std::vector<std::string> Names;
    double Speedup = 1;
  } General, Exact;
  for (const auto &[Entrant, Result] : zip_equal(Entrants, Trials)) {
    if (!Entrant.contains(Kernel) || !Result.Kernels.contains(Kernel))
      continue;
    const std::vector<std::string> &Names = Entrant.at(Kernel);
    const Margin &Measured = Result.Kernels.at(Kernel);
    if (any_of(Names, [&](const std::string &Name) {
          return Found[Kernel][Name].Outcome == Verdict::Dropped;
        }))
      continue;
    const bool IsGeneral = isGeneral(Names.front());
    if (IsGeneral)
      Found[Kernel][Names.front()] = Measured.verdict(Verdict::Lost);
    Best &Own = IsGeneral ? General : Exact;
    if (repaysDispatch(Measured, Bed.GuardNs(Kernel, Names)) &&
        Measured.speedup() > Own.Speedup)
      Own = {Names, Measured.speedup()};
  }
  if (Exact.Speedup < General.Speedup * MinSpeedup)
    return General.Names;
  erase_if(Exact.Names, isGeneral);
  append_range(Exact.Names, General.Names);
  return Exact.Names;
}

Expected<Selection> Searcher::runFinal() {
  std::vector<Selection> Entrants = finalists();
  const uint64_t Affordable = Bed.RunsLeft() / RoundsPerRace;
  // The race that confirms the winners is then the only one.
  if (Entrants.empty() || Affordable < 3) {
    Selection Likeliest;
    for (const Selection &Entrant : Entrants)
      Likeliest.insert(Entrant.begin(), Entrant.end());
    return Likeliest;
  }
  Entrants.resize(std::min<uint64_t>(Entrants.size(), Affordable - 1));

  std::vector<TimedRun> Runs;
  Runs.reserve(Entrants.size());
  for (const Selection &Entrant : Entrants)
    Runs.emplace_back([&] { return Bed.Run(Entrant); });
  Expected<Race> Final = race([&] { return Bed.Run({}); }, Runs);
  if (!Final)
    return Final.takeError();
  for (const auto &[Entrant, Result] : zip_equal(Entrants, Final->Trials))
    if (!Result.Failure.empty())
      drop(Entrant, Result.Failure, Found);

  Selection Winners;
  for (const std::string &Kernel : make_first_range(Built))
    if (auto Names = pick(Kernel, Entrants, Final->Trials); !Names.empty())
      Winners[Kernel] = std::move(Names);
  return Winners;
}

Expected<Selection> search(const Selection &Built, const Testbed &Bed,
                           Verdicts &Found) {
  Searcher Tournament(Built, Bed, Found);
  if (Error Failure = Tournament.runHeats())
    return Failure;
  return Tournament.runFinal();
}

} // namespace warpheat
