#ifndef WARPHEAT_DRIVER_SCOPE_H
#define WARPHEAT_DRIVER_SCOPE_H

#include <cstdint>

namespace warpheat::driver {

/// A CUmodule and its functions belong to one context. A CUlibrary and its
/// kernels serve all contexts, and have a module or a function in each.
enum class Scope : uint8_t { OneContext, AllContexts };

} // namespace warpheat::driver

#endif
