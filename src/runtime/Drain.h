#ifndef WARPHEAT_RUNTIME_DRAIN_H
#define WARPHEAT_RUNTIME_DRAIN_H

#include "abi/HostHooks.h"

namespace warpheat::runtime {

/// Describes which device to drain, and why.
struct DrainRequest {
  enum Kind : uint8_t { Exit, DeviceReset, Dump, Discard, Launch, Signal };

  Kind Cause;
  int Device;
  /// A Launch waits for this stream alone. A Signal may supply a stream in
  /// which to read the counts.
  void *Stream = nullptr;
  /// True if the modules' symbols are device addresses, and not host symbols.
  bool ByAddress = false;
  /// After a Signal, kernels may run until os::milliseconds reaches this.
  uint64_t Deadline = 0;
};

/// While a kernel hangs, the driver loads no module, and may create no stream.
/// So this does both in advance. Returns the stream for a Signal, or null.
void *prepareForSignal(int Device, const abi::HostModule *Modules);

/// Moves the counts of a list of modules from a device to raw files named by
/// \p Pattern, and sets \p Signature to the value used for %m. On failure, it
/// prints one line to standard error and returns false.
bool drain(const DrainRequest &Request, const abi::HostModule *Modules,
           const char *Pattern, uint64_t &Signature);

} // namespace warpheat::runtime

#endif
