// Uses whichever cudart the program links, static or shared. The declarations
// are repeated here because CUDA's headers need a C++ library.

#include "runtime/Backend.h"

#include "runtime/cuda/Driver.h"
#include "runtime/cuda/Waiting.h"

extern "C" {
int cudaDeviceSynchronize();
int cudaFree(void *Start);
int cudaGetDevice(int *Device);
const char *cudaGetErrorString(int Error);
int cudaGetLastError();
int cudaMemcpyAsync(void *To, const void *From, size_t Bytes, int Kind,
                    void *Stream);
int cudaMemcpyFromSymbolAsync(void *To, const void *Symbol, size_t Bytes,
                              size_t Offset, int Kind, void *Stream);
int cudaMemsetAsync(void *To, int Value, size_t Bytes, void *Stream);
int cudaPeekAtLastError();
int cudaSetDevice(int Device);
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

/// Gets the device of the current context. Returns false if there is no
/// context.
static bool findContextsDevice(int &Device) {
  static DriverFunction<int *> GetDevice = {"cuCtxGetDevice"};
  return GetDevice(&Device);
}

/// Each launch calls this. The driver answers faster than cudart, once the
/// thread has a context.
int currentDevice() {
  int Device = -1;
  return findContextsDevice(Device) || cudaGetDevice(&Device) == 0 ? Device
                                                                   : -1;
}

int deviceOf(void * /*Stream*/) { return currentDevice(); }

static void forgetError(bool HadError) {
  if (!HadError)
    cudaGetLastError();
}

ThreadState enterDevice(int Device) {
  ThreadState Before = {cudaPeekAtLastError() != 0, currentDevice(),
                        RelaxedCapture};
  if (int Current = -1; Device != Before.Device || !findContextsDevice(Current))
    cudaSetDevice(Device);
  cudaThreadExchangeStreamCaptureMode(&Before.CaptureMode);
  allowReadsAfterFailure(true);
  return Before;
}

void leaveDevice(ThreadState Before) {
  allowReadsAfterFailure(false);
  cudaThreadExchangeStreamCaptureMode(&Before.CaptureMode);
  if (Before.Device >= 0 && Before.Device != currentDevice())
    cudaSetDevice(Before.Device);
  forgetError(Before.HadError);
}

bool keepsContext(int Device, uint64_t Context) {
  const ThreadState Before = enterDevice(Device);
  // cudaFree also makes the context current.
  const uint64_t Now = cudaFree(nullptr) != 0 ? 0 : currentContext();
  leaveDevice(Before);
  return Now == 0 || Now == Context;
}

const char *waitForKernels() { return describe(cudaDeviceSynchronize()); }

bool kernelsEndSoon(uint64_t Timeout) {
  // cudaFree makes the context current.
  return cudaFree(nullptr) != 0 || contextEndsWorkSoon(Timeout);
}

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

} // namespace warpheat::runtime::backend
