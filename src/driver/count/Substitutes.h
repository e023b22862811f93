// Code that no build has seen gets its counters when it is loaded. `warpheat`
// makes a substitute for each module, in a process of its own.

#ifndef WARPHEAT_DRIVER_COUNT_SUBSTITUTES_H
#define WARPHEAT_DRIVER_COUNT_SUBSTITUTES_H

#include "driver/LoadCalls.h"

namespace warpheat::driver {

/// Loads \p Code with counters, for the program's \p Call. Returns the handle,
/// or null if the program must use its own code.
void *loadSubstitute(const LoadCall &Call, const Image &Code);

} // namespace warpheat::driver

#endif
