#include "tune/timer/Settings.h"

#include "tune/TimerProtocol.h"

#include <algorithm>

namespace warpheat {

/// Returns zero if the setting is not there. A pointer may be stale or unset in
/// a launch that does not use it.
static uint64_t addressOf(const PlannedSetting &Wanted,
                          const abi::Rehearsal &Launch,
                          const std::vector<Region> &Known) {
  if (Wanted.Variable != NoVariable) {
    const uint64_t Start =
        Launch.FindVariable
            ? Launch.FindVariable(*Launch.Of, nullptr, Wanted.Variable.c_str())
            : 0;
    return Start == 0 ? 0 : Start + Wanted.Offset;
  }
  const uint64_t Address = addressIn(Launch, Wanted.Pointer) + Wanted.Offset;
  return std::ranges::any_of(Known,
                             [&](const Region &Each) {
                               return Each.holds(Address) &&
                                      Each.holds(Address + Wanted.Size - 1);
                             })
             ? Address
             : 0;
}

std::optional<std::map<std::string, int64_t>>
readSettings(Stage &Gpu, const abi::Rehearsal &Launch,
             const std::vector<PlannedSetting> &Settings, Patience Limit) {
  if (Gpu.pause(Launch, Limit)) {
    Gpu.resume();
    return std::nullopt;
  }
  const std::vector<Region> Known = Gpu.memory();
  std::map<std::string, int64_t> Values;
  for (const PlannedSetting &Next : Settings) {
    const uint64_t Address = addressOf(Next, Launch, Known);
    const uint64_t UnusedBits = 64 - (8 * Next.Size);
    if (int64_t Value = 0; Address != 0 && Next.Size <= sizeof(Value) &&
                           Gpu.read(reinterpret_cast<char *>(&Value),
                                    {Address, Next.Size, Region::OnlyKernels}))
      Values[Next.Name] = (Value << UnusedBits) >> UnusedBits;
  }
  Gpu.resume();
  return Values;
}

} // namespace warpheat
