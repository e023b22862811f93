// HIP looks like CUDA, and differs where it matters here:
//
// - Before ROCm 7, every call replaces the thread's last error, even with
//   success. So no call is made after a launch that failed.
// - It copies from an address only if that is in an allocation, or in a
//   variable that has been looked up. It treats any other as a host address.
// - A reset frees allocations, but leaves code and its variables as they are.
// - A launch runs on its stream's device, whichever is current.

#include "runtime/Backend.h"

#include "abi/HipCalls.h"
#include "runtime/System.h"
#include "runtime/hip/LastError.h"

namespace warpheat::runtime::backend {

abi::RuntimeKind kind() { return abi::RuntimeKind::Hip; }

static constexpr int DeviceToHost = 2;
static constexpr int RelaxedCapture = 2;

static const char *describe(int Error) {
  return Error == 0 ? nullptr : hipGetErrorString(Error);
}

int currentDevice() {
  int Device = -1;
  return hipGetDevice(&Device) == 0 ? Device : -1;
}

/// The handles of the default streams are the numbers 0 to 2.
static bool isDefault(void *Stream) {
  return reinterpret_cast<uintptr_t>(Stream) <= 2;
}

int deviceOf(void *Stream) {
  return isDefault(Stream) ? currentDevice() : hipGetStreamDeviceId(Stream);
}

ThreadState enterDevice(int Device) {
  ThreadState Before = {hasError(), currentDevice(), RelaxedCapture};
  if (Device != Before.Device)
    hipSetDevice(Device);
  hipThreadExchangeStreamCaptureMode(&Before.CaptureMode);
  return Before;
}

void leaveDevice(ThreadState Before) {
  hipThreadExchangeStreamCaptureMode(&Before.CaptureMode);
  if (Before.Device >= 0 && Before.Device != currentDevice())
    hipSetDevice(Before.Device);
  if (!Before.HadError)
    clearError();
}

uint64_t currentContext() { return 0; }
bool keepsContext(int /*Device*/, uint64_t /*Context*/) { return true; }

bool isCapturing(void *Stream) {
  // The legacy stream cannot be captured.
  if (!Stream)
    return false;
  const bool HadError = hasError();
  int Status = 0;
  uint64_t Id = 0;
  const int Error = hipStreamGetCaptureInfo(Stream, &Status, &Id);
  if (!HadError)
    clearError();
  return Error != 0 || Status != 0;
}

const char *waitForKernels() { return describe(hipDeviceSynchronize()); }

bool endsSoon(void *Stream, uint64_t Timeout) {
  const bool HadError = hasError();
  const bool Ends = os::pollUntil(
      [&] { return hipStreamQuery(Stream) != abi::hip::NotReady; }, Timeout);
  if (!HadError)
    clearError();
  return Ends;
}

/// HIP can be asked only about blocking streams.
bool kernelsEndSoon(uint64_t Timeout) { return endsSoon(nullptr, Timeout); }

/// The function is looked up, so that a program needs it only if it is
/// interrupted.
void *createNonBlockingStream() {
  auto *Create = reinterpret_cast<int (*)(void **, unsigned)>(
      os::findInLoaded(nullptr, "hipStreamCreateWithFlags"));
  constexpr unsigned NonBlocking = 1;
  void *Stream = nullptr;
  return Create && Create(&Stream, NonBlocking) == 0 ? Stream : nullptr;
}

const char *waitFor(void *Stream) {
  return describe(hipStreamSynchronize(Stream));
}

static const char *finish(int Error, void *Stream) {
  return Error != 0 ? describe(Error) : waitFor(Stream);
}

const char *readPointer(const void *Symbol, const char *&Value, void *Stream) {
  Value = nullptr;
  void *Address = nullptr;
  switch (const int Error = hipGetSymbolAddress(&Address, Symbol)) {
  case 0:
    return read(static_cast<void *>(&Value), Address, sizeof(Value), Stream);
  case abi::hip::InvalidImage:
  case abi::hip::InvalidKernelFile:
  case abi::hip::NoBinaryForGpu:
    return nullptr;
  default:
    return describe(Error);
  }
}

const char *read(void *To, const void *From, size_t Bytes, void *Stream) {
  return finish(hipMemcpyAsync(To, From, Bytes, DeviceToHost, Stream), Stream);
}

const char *zero(void *To, size_t Bytes, void *Stream) {
  return finish(hipMemsetAsync(To, 0, Bytes, Stream), Stream);
}

/// This leaves out host memory, and ranges from hipMemMap, which may map the
/// same memory twice. Only such ranges have access flags. But before ROCm 6.1,
/// HIP reports flags for any address, and then no allocation qualifies.
Allocation allocationAround(uint64_t Address) {
  if (Address == 0 || hasError())
    return {};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  void *Pointer = reinterpret_cast<void *>(Address);
  void *Start = nullptr;
  size_t Size = 0;
  abi::hip::PointerAttributes Attributes = {};
  bool IsOrdinary = hipMemGetAddressRange(&Start, &Size, Pointer) == 0 &&
                    hipPointerGetAttributes(&Attributes, Pointer) == 0 &&
                    (!Attributes.HostPointer || Attributes.IsManaged);
  uint64_t Flags = 0;
  const abi::hip::MemoryLocation From = {.Device = Attributes.Device};
  IsOrdinary = IsOrdinary && hipMemGetAccess(&Flags, &From, Pointer) != 0;
  clearError();
  return IsOrdinary ? Allocation{reinterpret_cast<uint64_t>(Start), Size}
                    : Allocation();
}

bool isOnCurrentDevice(uint64_t Address) {
  abi::hip::PointerAttributes Attributes = {};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  void *Pointer = reinterpret_cast<void *>(Address);
  const bool IsKnown = hipPointerGetAttributes(&Attributes, Pointer) == 0;
  clearError();
  return IsKnown && Attributes.Device == currentDevice();
}

} // namespace warpheat::runtime::backend
