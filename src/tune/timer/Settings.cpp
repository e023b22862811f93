#include "tune/timer/Settings.h"

#include "tune/TimerProtocol.h"

#include <algorithm>

namespace warpheat {

/// Returns the setting's address, or zero if it is not in known memory. A
/// pointer may be stale or unset in a launch that does not use it.
static uint64_t addressOf(const PlannedSetting &Setting,
                          const abi::Rehearsal &Launch,
                          const std::vector<Region> &Regions) {
  if (Setting.Variable != NoVariable) {
    const uint64_t Start =
        Launch.FindVariable
            ? Launch.FindVariable(*Launch.Of, nullptr, Setting.Variable.c_str())
            : 0;
    return Start == 0 ? 0 : Start + Setting.Offset;
  }
  const uint64_t Address = addressIn(Launch, Setting.Pointer) + Setting.Offset;
  return std::ranges::any_of(Regions,
                             [&](const Region &Area) {
                               return Area.holds(Address) &&
                                      Area.holds(Address + Setting.Size - 1);
                             })
             ? Address
             : 0;
}

std::optional<std::map<std::string, int64_t>>
readSettings(ReplayBackend &Gpu, const abi::Rehearsal &Launch,
             const std::vector<PlannedSetting> &Settings, Seconds Limit) {
  if (Gpu.pause(Launch, Limit)) {
    Gpu.resume();
    return std::nullopt;
  }
  const std::vector<Region> Regions = Gpu.memory();
  std::map<std::string, int64_t> Values;
  for (const PlannedSetting &Setting : Settings) {
    const uint64_t Address = addressOf(Setting, Launch, Regions);
    const uint64_t UnusedBits = 64 - (8 * Setting.Size);
    if (int64_t Value = 0;
        Address != 0 && Setting.Size <= sizeof(Value) &&
        Gpu.read(reinterpret_cast<char *>(&Value),
                 {Address, Setting.Size, Region::OnlyKernels}))
      Values[Setting.Name] = (Value << UnusedBits) >> UnusedBits;
  }
  Gpu.resume();
  return Values;
}

} // namespace warpheat
