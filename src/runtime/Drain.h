#ifndef WARPHEAT_RUNTIME_DRAIN_H
#define WARPHEAT_RUNTIME_DRAIN_H

#include "abi/HostHooks.h"

namespace warpheat::runtime {

/// Why a device is drained.
struct Occasion {
  enum Kind : uint8_t { Exit, DeviceReset, Dump, Discard, Launch };

  Kind Cause;
  int Device;
  /// Of a Launch, which waits for that stream alone.
  void *Stream;
  /// The modules' symbols are addresses on the device, and not the host's
  /// names.
  bool ByAddress = false;
};

/// Moves the counts of a list of modules from a device to raw files named by
/// \p Pattern, and says what stood for %m in those names. A failure is one line
/// on standard error, and false.
bool drain(const Occasion &Now, const abi::HostModule *Modules,
           const char *Pattern, uint64_t &Signature);

} // namespace warpheat::runtime

#endif
