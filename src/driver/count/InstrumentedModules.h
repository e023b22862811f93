// The instrumented modules that the program has loaded; see
// abi/LoadedModules.h.

#ifndef WARPHEAT_DRIVER_COUNT_INSTRUMENTEDMODULES_H
#define WARPHEAT_DRIVER_COUNT_INSTRUMENTEDMODULES_H

#include "driver/Scope.h"

#include <functional>
#include <string>
#include <vector>

namespace warpheat::driver {

/// Does nothing unless \p Code has counters.
void addInstrumentedModule(void *Handle, Scope Serves, const std::string &Code);
/// Saves the counts of a module that is about to be unloaded.
void removeInstrumentedModule(void *Handle);

/// Saves the counts so far, and returns zero on success.
int saveCounts();

/// Whether a call is sure to end a context. A primary context may survive a
/// release or reset, and its handle always does.
enum class Ending : uint8_t { Certain, Possible };

/// These run \p Call, a call of the driver, and return its status. In the first
/// it may start kernels, and in the second it may end any of the numbered
/// contexts.
int launchWithHooks(void *Stream, const std::function<int()> &Call);
int endContexts(const std::vector<int> &Numbers, Ending Kind,
                const std::function<int()> &Call);

} // namespace warpheat::driver

#endif
