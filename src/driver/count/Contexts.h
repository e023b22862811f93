// The runtime keeps counts by device, but a program that uses the driver may
// have several contexts on one device, each with its own modules. So in this
// library, what the runtime calls a device is the number of a context.

#ifndef WARPHEAT_DRIVER_COUNT_CONTEXTS_H
#define WARPHEAT_DRIVER_COUNT_CONTEXTS_H

#include <cstdint>
#include <vector>

namespace warpheat::driver {

/// Returns the current context's number, and assigns one if necessary. Returns
/// -1 if there is no context, or no number is left.
int numberCurrentContext();
/// Frees the number of a context whose counts have been saved.
void forgetContext(int Number);

/// These return the numbers of the matching contexts that have a number.
std::vector<int> contextsOnDevice(int Device);
std::vector<int> contextsWithHandle(void *Handle);

/// Returns an ID that changes when the context is reset. It is zero if the
/// context has ended, or if the driver is older than CUDA 12.
uint64_t idOfContext(int Number);

} // namespace warpheat::driver

#endif
