// The runtime keeps counts by device, but a program that uses the driver may
// have several contexts on one device, each with its own modules. So in this
// library, what the runtime calls a device is the number of a context.

#ifndef WARPHEAT_DRIVER_COUNT_CONTEXTS_H
#define WARPHEAT_DRIVER_COUNT_CONTEXTS_H

#include <cstdint>
#include <vector>

namespace warpheat::driver {

/// Gives the current context a number, unless it has one, and returns that.
/// Returns -1 if there is no context, or no number is left.
int numberCurrentContext();
/// Frees the number of a context whose counts have been saved.
void forgetContext(int Number);

/// These return the numbers of the contexts that have one.
std::vector<int> contextsOnDevice(int Device);
std::vector<int> contextsWithHandle(void *Handle);

/// Returns what changes when the context is reset. That is zero if it has
/// ended, or if the driver is older than CUDA 12.
uint64_t idOfContext(int Number);

} // namespace warpheat::driver

#endif
