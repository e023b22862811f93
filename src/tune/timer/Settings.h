#ifndef WARPHEAT_TUNE_TIMER_SETTINGS_H
#define WARPHEAT_TUNE_TIMER_SETTINGS_H

#include "tune/timer/Plan.h"
#include "tune/timer/ReplayBackend.h"

namespace warpheat {

/// Returns, by name, the values that the launch will find in memory, as signed
/// integers. Values that cannot be read are left out. Returns nothing if the
/// GPU does not become idle.
std::optional<std::map<std::string, int64_t>>
readSettings(ReplayBackend &Gpu, const abi::Rehearsal &Launch,
             const std::vector<PlannedSetting> &Settings, Seconds Limit);

} // namespace warpheat

#endif
