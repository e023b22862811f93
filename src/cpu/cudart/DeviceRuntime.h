// The runtime's calls that device code makes, mostly for dynamic parallelism.

#ifndef WARPHEAT_CPU_CUDART_DEVICERUNTIME_H
#define WARPHEAT_CPU_CUDART_DEVICERUNTIME_H

#include "cpu/Program.h"

namespace warpheat::cpu {

/// In device code, a kernel's address can only be launched, and points to this
/// record. The kernel's null-terminated name follows the record.
struct LaunchableKernel {
  uint32_t ArgumentBytes;
  uint32_t MaxThreads;

  const char *name() const { return reinterpret_cast<const char *>(this + 1); }
};

struct DeviceRuntimeCall {
  /// Each scalar argument is one word, and each dim3 is three.
  uint64_t (*Run)(Thread &Self, const uint64_t *Words) = nullptr;
  unsigned NumWords = 0;
};

/// Returns the call named \p Name. Its Run is null if the CPU device does not
/// support the call.
DeviceRuntimeCall findDeviceRuntimeCall(llvm::StringRef Name);

/// Runs a kernel of \p Owner on the device \p DeviceNumber, and then all the
/// work that its threads have enqueued. Does not need the runtime's lock.
Fault runWithChildren(const Launch &Job, Program &Owner, int DeviceNumber);

} // namespace warpheat::cpu

#endif
