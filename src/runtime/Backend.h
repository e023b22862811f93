// What the runtime asks of a GPU API. Calls that can fail return null, or the
// API's own words for the failure.

#ifndef WARPHEAT_RUNTIME_BACKEND_H
#define WARPHEAT_RUNTIME_BACKEND_H

#include "abi/HostHooks.h"

#include <stddef.h>
#include <stdint.h>

namespace warpheat::runtime::backend {

abi::RuntimeKind kind();

/// The calling thread's device, or -1.
int currentDevice();
/// Where a launch in that stream runs, or -1.
int deviceOf(void *Stream);

/// What the program can observe of its thread, and must find as it left it.
struct ThreadState {
  bool HadError = false;
  int Device = -1;
  /// Which calls a capture elsewhere forbids it.
  int CaptureMode = 0;
};

ThreadState enterDevice(int Device);
void leaveDevice(ThreadState Before);

/// Tells a context from those before and after it; zero if the driver cannot.
uint64_t currentContext();
/// False if the device is known to have another context now.
bool keepsContext(int Device, uint64_t Context);
bool isCapturing(void *Stream);

const char *waitForKernels();
/// Where the plain program would not wait, a kernel may never end, or may be
/// waiting for the host. These wait for \p Patience milliseconds at most, and
/// return false if the device's work, or the stream's, is known to go on.
bool kernelsEndSoon(uint64_t Patience);
bool endsSoon(void *Stream, uint64_t Patience);
/// Returns a new stream that waits for no other; or null.
void *makeStreamBeside();

// These work in a stream, and wait for that alone.
const char *waitFor(void *Stream);
/// Leaves \p Value null if the symbol's module has no code for this device.
const char *readPointer(const void *Symbol, const char *&Value, void *Stream);
const char *read(void *To, const void *From, size_t Bytes, void *Stream);
const char *zero(void *To, size_t Bytes, void *Stream);

struct Allocation {
  uint64_t Start = 0;
  uint64_t Size = 0;
};

/// Returns the allocation that holds \p Address. It is empty if none does, or
/// if its memory may be reached at other addresses too.
Allocation allocationAround(uint64_t Address);

/// Returns the size of such an allocation if it starts at \p Address, or zero.
inline size_t allocationAt(uint64_t Address) {
  const Allocation Around = allocationAround(Address);
  return Around.Start == Address ? Around.Size : 0;
}
/// False for an allocation of another GPU, which this one may be unable to
/// read.
bool isOnCurrentDevice(uint64_t Address);

} // namespace warpheat::runtime::backend

#endif
