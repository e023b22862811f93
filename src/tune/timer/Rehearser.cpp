// A run for each candidate would be dozens of runs. A *rehearsal* needs one: it
// stops before a launch, saves the GPU's memory, and makes that launch with
// each candidate in turn, putting memory back after each. All then see the same
// input, and the program goes on as if nothing had happened.
//
// Only some launches are sampled, ever more rarely, and each stands for those
// up to the next.

#include "tune/timer/Rehearser.h"

#include <algorithm>

namespace warpheat {

/// A short kernel's first run is slowed by fetching its code.
static constexpr unsigned MaxReplays = 3;
static constexpr uint64_t LongEnoughNs = 1000000;
/// Of each kind of launch. Until then the gaps between samples double.
static constexpr double CheapSeconds = 0.1;
static constexpr uint64_t CostlyGapFactor = 32;

std::vector<const abi::Variant *>
variantsThatTake(const abi::Rehearsal &Launch) {
  std::vector<const abi::Variant *> Taking;
  for (uint32_t I = 0; I < Launch.Of->NumVariants; ++I)
    if (abi::Variant &Each = Launch.Of->Variants[I]; Launch.Takes(Launch, Each))
      Taking.push_back(&Each);
  return Taking;
}

uint64_t Rehearser::fastestReplay(const abi::Rehearsal &Launch,
                                  const abi::Variant *Tried) {
  uint64_t Fastest = UINT64_MAX;
  uint64_t Spent = 0;
  for (unsigned I = 0; I < MaxReplays && Spent < LongEnoughNs; ++I) {
    const uint64_t Taken =
        Gpu.replay([&] { return Launch.Start(Launch, Tried); });
    Fastest = std::min(Fastest, Taken);
    Spent += Taken;
  }
  return Fastest;
}

void Rehearser::sample(const abi::Rehearsal &Launch,
                       const std::vector<const abi::Variant *> &Entrants,
                       Kind &Own) {
  const double Start = Gpu.seconds();
  Gpu.whileSaved([&] {
    std::vector<uint64_t> Times;
    for (const abi::Variant *Tried : Entrants) {
      if (Gpu.seconds() > Deadline)
        return;
      Times.push_back(fastestReplay(Launch, Tried));
    }
    // Its first turn also paid for moving pages, and for waking the GPU.
    Times[0] = std::min(Times[0], fastestReplay(Launch, nullptr));
    if (Times[0] == 0)
      return;
    // A variant that cannot be launched leaves it to the generic kernel.
    std::ranges::replace(Times, 0, uint64_t{Times[0]});
    Own.Latest = std::move(Times);
  });
  Own.SecondsSpent += Gpu.seconds() - Start;
  Own.NextSample *= Own.SecondsSpent < CheapSeconds ? 2 : CostlyGapFactor;
}

void Rehearser::noteLaunch(const abi::Rehearsal &Launch) {
  std::vector<std::string> Names = {Launch.Of->Symbol};
  std::vector<const abi::Variant *> Entrants = {nullptr};
  for (const abi::Variant *Each : variantsThatTake(Launch)) {
    Names.emplace_back(Each->Name);
    Entrants.push_back(Each);
  }
  Kind &Own = Kinds[std::move(Names)];
  if (++Own.Launches == Own.NextSample && Gpu.seconds() <= Deadline)
    sample(Launch, Entrants, Own);
  Own.Totals.resize(Own.Latest.size());
  std::ranges::transform(Own.Totals, Own.Latest, Own.Totals.begin(),
                         std::plus());
}

std::string Rehearser::report() const {
  std::string Text;
  for (const auto &[Names, Own] : Kinds) {
    Text += std::to_string(Own.Launches);
    for (size_t I = 0; I < Names.size(); ++I)
      Text += " " + Names[I] + " " +
              std::to_string(Own.Totals.empty() ? 0 : Own.Totals[I]);
    Text += "\n";
  }
  return Text;
}

} // namespace warpheat
