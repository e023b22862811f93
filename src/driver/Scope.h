#ifndef WARPHEAT_DRIVER_SCOPE_H
#define WARPHEAT_DRIVER_SCOPE_H

#include <cstdint>

namespace warpheat::driver {

/// A module and its functions belong to one context. A library and its kernels
/// serve all, and give a module or a function in each.
enum class Scope : uint8_t { OneContext, AllContexts };

} // namespace warpheat::driver

#endif
