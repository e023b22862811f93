// The modules with counters that the program has loaded; see
// abi/LoadedModules.h.

#ifndef WARPHEAT_DRIVER_COUNT_COUNTEDMODULES_H
#define WARPHEAT_DRIVER_COUNT_COUNTEDMODULES_H

#include "driver/Image.h"
#include "driver/Scope.h"

#include <functional>
#include <vector>

namespace warpheat::driver {

/// Does nothing unless \p Code has counters.
void addCountedModule(void *Handle, Scope Serves,
                      const std::optional<Image> &Code);
/// Saves the counts of a module that is about to be unloaded.
void removeCountedModule(void *Handle);

/// A primary context may outlive a call, and its handle always does.
enum class Ending : uint8_t { Certain, Possible };

/// These make a call of the driver, and return its status. The first may start
/// kernels, and the second may end any of the numbered contexts.
int launchCounted(void *Stream, const std::function<int()> &Call);
int endContexts(const std::vector<int> &Numbers, Ending Kind,
                const std::function<int()> &Call);

} // namespace warpheat::driver

#endif
