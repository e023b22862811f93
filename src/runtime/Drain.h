#ifndef WARPHEAT_RUNTIME_DRAIN_H
#define WARPHEAT_RUNTIME_DRAIN_H

#include "abi/HostHooks.h"

namespace warpheat::runtime {

/// Moves the counts of a list of modules from a device to raw files named by
/// \p Pattern. A failure is one line on standard error. Returns what stood for
/// %m in those names.
uint64_t drain(int Device, const abi::HostModule *Modules, const char *Pattern);

} // namespace warpheat::runtime

#endif
