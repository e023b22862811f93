#ifndef WARPHEAT_TUNE_TIMER_SETTINGS_H
#define WARPHEAT_TUNE_TIMER_SETTINGS_H

#include "tune/timer/Plan.h"
#include "tune/timer/Stage.h"

namespace warpheat {

/// Returns, by name, the values that the launch will find in memory, as signed
/// integers. That leaves out those that cannot be read. It returns nothing if
/// the GPU does not become idle.
std::optional<std::map<std::string, int64_t>>
readSettings(Stage &Gpu, const abi::Rehearsal &Launch,
             const std::vector<PlannedSetting> &Settings, Patience Limit);

} // namespace warpheat

#endif
