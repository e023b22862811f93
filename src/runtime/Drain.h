#ifndef WARPHEAT_RUNTIME_DRAIN_H
#define WARPHEAT_RUNTIME_DRAIN_H

#include "abi/HostHooks.h"

namespace warpheat::runtime {

/// Why a device is drained.
struct Occasion {
  enum Kind : uint8_t { Exit, DeviceReset, Dump, Discard, Launch, Signal };

  Kind Cause;
  int Device;
  /// A Launch waits for this stream alone. A Signal may bring one to read in.
  void *Stream = nullptr;
  /// The modules' symbols are addresses on the device, and not the host's
  /// names.
  bool ByAddress = false;
  /// After a Signal, kernels may run until os::milliseconds gives this.
  uint64_t Deadline = 0;
};

/// While a kernel hangs, the driver loads no module, and may make no stream. So
/// this does both beforehand, and returns the stream for a Signal; or null.
void *prepareForSignal(int Device, const abi::HostModule *Modules);

/// Moves the counts of a list of modules from a device to raw files named by
/// \p Pattern, and says what stood for %m in those names. A failure is one line
/// on standard error, and false.
bool drain(const Occasion &Now, const abi::HostModule *Modules,
           const char *Pattern, uint64_t &Signature);

} // namespace warpheat::runtime

#endif
