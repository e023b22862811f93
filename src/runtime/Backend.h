// What the runtime needs from a GPU API. Calls that can fail return null on
// success, and else the API's error message.

#ifndef WARPHEAT_RUNTIME_BACKEND_H
#define WARPHEAT_RUNTIME_BACKEND_H

#include "abi/HostHooks.h"

#include <stddef.h>
#include <stdint.h>

namespace warpheat::runtime::backend {

abi::RuntimeKind kind();

/// Returns the calling thread's device, or -1.
int currentDevice();
/// Returns the device on which a launch in \p Stream runs, or -1.
int deviceOf(void *Stream);

/// The state of a thread that the program can observe, and that must be
/// restored.
struct ThreadState {
  bool HadError = false;
  int Device = -1;
  /// The mode that decides which calls a stream capture forbids this thread.
  int CaptureMode = 0;
};

ThreadState enterDevice(int Device);
void leaveDevice(ThreadState Before);

/// Returns an ID that distinguishes the context from earlier and later ones, or
/// zero if the driver has none.
uint64_t currentContext();
/// Returns false if the device is known to have another context now.
bool keepsContext(int Device, uint64_t Context);
bool isCapturing(void *Stream);

const char *waitForKernels();
/// Where the plain program would not wait, a kernel may never end, or may be
/// waiting for the host. So these wait at most \p Timeout milliseconds, and
/// return false if the device or the stream is known to be still busy.
bool kernelsEndSoon(uint64_t Timeout);
bool endsSoon(void *Stream, uint64_t Timeout);
/// Returns a new stream that waits for no other, or null.
void *createNonBlockingStream();

// The next four work in \p Stream, and wait only for that stream.
const char *waitFor(void *Stream);
/// Leaves \p Value null if the symbol's module has no code for this device.
const char *readPointer(const void *Symbol, const char *&Value, void *Stream);
const char *read(void *To, const void *From, size_t Bytes, void *Stream);
const char *zero(void *To, size_t Bytes, void *Stream);

struct Allocation {
  uint64_t Start = 0;
  uint64_t Size = 0;
};

/// Returns the allocation that contains \p Address. The result is empty if
/// there is none, or if its memory may be mapped at other addresses too.
Allocation allocationAround(uint64_t Address);

/// Returns the size of such an allocation if it starts at \p Address, or zero.
inline size_t allocationAt(uint64_t Address) {
  const Allocation Around = allocationAround(Address);
  return Around.Start == Address ? Around.Size : 0;
}
/// Returns false for an allocation of another GPU, which the current one may be
/// unable to read.
bool isOnCurrentDevice(uint64_t Address);

} // namespace warpheat::runtime::backend

#endif
