// In `cover` with no build, nothing has counters until it is loaded. `warpheat`
// then makes a substitute for each module, in a process of its own.

#ifndef WARPHEAT_DRIVER_COUNT_SUBSTITUTES_H
#define WARPHEAT_DRIVER_COUNT_SUBSTITUTES_H

#include "driver/LoadCalls.h"

namespace warpheat::driver {

/// Loads the call's code with counters if that is possible, and otherwise as it
/// is. Returns the status that the program is to get.
int loadWithCounters(const LoadCall &Call);

} // namespace warpheat::driver

#endif
