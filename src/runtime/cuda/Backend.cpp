// Uses whichever cudart the program links, static or shared. The declarations
// are repeated here because CUDA's headers need a C++ library.

#include "runtime/Backend.h"

#include "runtime/cuda/Driver.h"

extern "C" {
int cudaDeviceSynchronize();
int cudaGetDevice(int *Device);
// CUDA 11 has no Status.
int cudaGetDriverEntryPoint(const char *Name, void **Function,
                            unsigned long long Flags, int *Status);
const char *cudaGetErrorString(int Error);
int cudaGetLastError();
int cudaMemcpyAsync(void *To, const void *From, size_t Bytes, int Kind,
                    void *Stream);
int cudaMemcpyFromSymbolAsync(void *To, const void *Symbol, size_t Bytes,
                              size_t Offset, int Kind, void *Stream);
int cudaMemsetAsync(void *To, int Value, size_t Bytes, void *Stream);
int cudaPeekAtLastError();
int cudaSetDevice(int Device);
int cudaStreamIsCapturing(void *Stream, int *Status);
int cudaStreamSynchronize(void *Stream);
int cudaThreadExchangeStreamCaptureMode(int *Mode);
}

namespace warpheat::runtime::backend {

abi::RuntimeKind kind() { return abi::RuntimeKind::Cuda; }

static constexpr int DeviceToHost = 2;
static constexpr int RelaxedCapture = 2;
static constexpr int NoKernelImageForDevice = 209;

static const char *describe(int Error) {
  return Error == 0 ? nullptr : cudaGetErrorString(Error);
}

/// Each launch asks this. The driver answers sooner than the runtime, once the
/// thread has a context. CUDA 13 added the second argument.
int currentDevice() {
  static void *Known;
  auto *Ask = reinterpret_cast<int (*)(int *, void *)>(
      driverFunction("cuCtxGetDevice", Known));
  int Device = -1;
  return (Ask && Ask(&Device, nullptr) == 0) || cudaGetDevice(&Device) == 0
             ? Device
             : -1;
}

int deviceOf(void * /*Stream*/) { return currentDevice(); }

bool hasError() { return cudaPeekAtLastError() != 0; }
void clearError() { cudaGetLastError(); }

static void forgetError(bool HadError) {
  if (!HadError)
    cudaGetLastError();
}

ThreadState enterDevice(int Device) {
  ThreadState Before = {hasError(), currentDevice(), RelaxedCapture};
  if (Device != Before.Device)
    cudaSetDevice(Device);
  cudaThreadExchangeStreamCaptureMode(&Before.CaptureMode);
  return Before;
}

void leaveDevice(ThreadState Before) {
  cudaThreadExchangeStreamCaptureMode(&Before.CaptureMode);
  if (Before.Device >= 0 && Before.Device != currentDevice())
    cudaSetDevice(Before.Device);
  forgetError(Before.HadError);
}

uint64_t currentContext() {
  static void *Known;
  auto *Ask = reinterpret_cast<int (*)(void *, uint64_t *)>(
      driverFunction("cuCtxGetId", Known));
  uint64_t Id = 0;
  return Ask && Ask(nullptr, &Id) == 0 ? Id + 1 : 0;
}

bool keepsContext(int Device, uint64_t Context) {
  const ThreadState Before = enterDevice(Device);
  // That also makes the context current.
  const uint64_t Now = waitForKernels() ? 0 : currentContext();
  leaveDevice(Before);
  return Now == 0 || Now == Context;
}

bool isCapturing(void *Stream) {
  const bool HadError = hasError();
  int Status = 0;
  const int Error = cudaStreamIsCapturing(Stream, &Status);
  forgetError(HadError);
  return Error == 0 && Status != 0;
}

const char *waitForKernels() { return describe(cudaDeviceSynchronize()); }

const char *waitFor(void *Stream) {
  return describe(cudaStreamSynchronize(Stream));
}

static const char *finish(int Error, void *Stream) {
  return Error != 0 ? describe(Error) : waitFor(Stream);
}

const char *readPointer(const void *Symbol, const char *&Value, void *Stream) {
  Value = nullptr;
  const int Error =
      cudaMemcpyFromSymbolAsync(static_cast<void *>(&Value), Symbol,
                                sizeof(Value), 0, DeviceToHost, Stream);
  return Error == NoKernelImageForDevice ? nullptr : finish(Error, Stream);
}

const char *read(void *To, const void *From, size_t Bytes, void *Stream) {
  return finish(cudaMemcpyAsync(To, From, Bytes, DeviceToHost, Stream), Stream);
}

const char *zero(void *To, size_t Bytes, void *Stream) {
  return finish(cudaMemsetAsync(To, 0, Bytes, Stream), Stream);
}

void *driverFunction(const char *Name, void *&Known) {
  void *Found = __atomic_load_n(&Known, __ATOMIC_RELAXED);
  if (!Found) {
    const bool HadError = hasError();
    cudaGetDriverEntryPoint(Name, &Found, 0, nullptr);
    forgetError(HadError);
    __atomic_store_n(&Known, Found, __ATOMIC_RELAXED);
  }
  return Found;
}

static int askAbout(uint64_t Address, unsigned Count, const int *Attributes,
                    void **Answers) {
  static void *Known;
  void *Ask = driverFunction("cuPointerGetAttributes", Known);
  using Query = int (*)(unsigned, const int *, void **, uint64_t);
  return Ask ? reinterpret_cast<Query>(Ask)(Count, Attributes, Answers, Address)
             : -1;
}

/// Only the three ordinary allocators count. That leaves out host memory, and
/// ranges from cuMemMap, which may show one piece of memory twice.
size_t allocationAt(uint64_t Address) {
  enum : uint8_t {
    Managed = 8,
    FromMalloc = 10,
    Start = 11,
    Size = 12,
    Pool = 17
  };
  static constexpr int Attributes[] = {Start, Size, FromMalloc, Managed, Pool};
  uint64_t Values[5] = {};
  void *Answers[] = {Values, Values + 1, Values + 2, Values + 3, Values + 4};
  if (Address == 0 || askAbout(Address, 5, Attributes, Answers) != 0)
    return 0;
  return Values[0] == Address && (Values[2] | Values[3] | Values[4]) != 0
             ? Values[1]
             : 0;
}

} // namespace warpheat::runtime::backend
