#include "tune/timer/Comparer.h"

namespace warpheat {

/// Atomics may take several runs to come out in another order.
static constexpr unsigned GenericRuns = 4;

void Comparer::noteLaunch(const abi::Rehearsal &Launch) {
  const std::vector<const abi::Variant *> Variants = variantsThatTake(Launch);
  if (Variants.empty() || !Compared.insert(Variants).second)
    return;
  auto ResultOf = [&](const abi::Variant *Tried) {
    return Gpu.checksumAfter([&] { return Launch.Start(Launch, Tried); });
  };
  Gpu.whileSaved([&] {
    std::set<std::optional<uint64_t>> Expected;
    for (unsigned I = 0; I < GenericRuns; ++I)
      Expected.insert(ResultOf(nullptr));
    for (const abi::Variant *Tried : Variants) {
      const std::optional<uint64_t> Result = ResultOf(Tried);
      // A variant that cannot be launched leaves it to the generic kernel.
      if (!Result)
        continue;
      const char *Unlike = Expected.size() > 1 ? "varies" : "differs";
      Lines += Expected.contains(Result) ? "same" : Unlike;
      Lines += std::string(" ") + Launch.Of->Symbol + " " + Tried->Name + "\n";
    }
  });
}

} // namespace warpheat
