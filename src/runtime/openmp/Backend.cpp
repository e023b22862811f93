// OpenMP has no current device, no streams, and no last error. So a launch
// passes its device number where the other APIs pass a stream.
//
// A module's symbol is an offload entry. The runtime's exit handler is added
// after the one that unregisters the image, and so runs before it.

#include "runtime/Backend.h"

#include "abi/OpenMpApi.h"
#include "runtime/Support.h"

namespace warpheat::runtime::backend {

abi::RuntimeKind kind() { return abi::RuntimeKind::OpenMp; }

/// The device that is being drained. The process's lock guards it.
static int Entered = -1;

int currentDevice() { return -1; }
int deviceOf(void *Stream) {
  return static_cast<int>(reinterpret_cast<intptr_t>(Stream));
}

ThreadState enterDevice(int Device) {
  Entered = Device;
  return {};
}
void leaveDevice(ThreadState /*Before*/) {}

uint64_t currentContext() { return 0; }
bool keepsContext(int /*Device*/, uint64_t /*Context*/) { return true; }
bool isCapturing(void * /*Stream*/) { return false; }

/// A launch returns only when its kernel has ended, unless the region has
/// nowait.
const char *waitForKernels() { return nullptr; }
bool kernelsEndSoon(uint64_t /*Timeout*/) { return true; }
void *createNonBlockingStream() { return nullptr; }
bool endsSoon(void * /*Stream*/, uint64_t /*Timeout*/) { return true; }
const char *waitFor(void * /*Stream*/) { return nullptr; }

static const char *copy(void *To, int ToDevice, const void *From,
                        int FromDevice, size_t Bytes) {
  return Bytes == 0 || omp_target_memcpy(To, From, Bytes, 0, 0, ToDevice,
                                         FromDevice) == 0
             ? nullptr
             : "omp_target_memcpy failed";
}

const char *read(void *To, const void *From, size_t Bytes, void * /*Stream*/) {
  return copy(To, omp_get_initial_device(), From, Entered, Bytes);
}

/// The entry is an indirect one, which is mapped to where its variable points.
const char *readPointer(const void *Symbol, const char *&Value,
                        void * /*Stream*/) {
  Value = static_cast<const char *>(omp_get_mapped_ptr(Symbol, Entered));
  return nullptr;
}

const char *zero(void *To, size_t Bytes, void * /*Stream*/) {
  Buffer Zeros;
  return Zeros.grow(Bytes)
             ? copy(To, Entered, Zeros.at(), omp_get_initial_device(), Bytes)
             : OutOfMemory;
}

/// A region's pointers are the host's until libomptarget has mapped them.
Allocation allocationAround(uint64_t /*Address*/) { return {}; }
bool isOnCurrentDevice(uint64_t /*Address*/) { return false; }

} // namespace warpheat::runtime::backend
