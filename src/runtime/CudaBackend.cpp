// Uses whichever cudart the program links, static or shared. The declarations
// are repeated here because CUDA's headers need a C++ library.

#include "runtime/Backend.h"

extern "C" {
int cudaDeviceSynchronize();
int cudaGetDevice(int *Device);
const char *cudaGetErrorString(int Error);
int cudaGetLastError();
int cudaMemcpy(void *To, const void *From, size_t Bytes, int Kind);
int cudaMemcpyFromSymbol(void *To, const void *Symbol, size_t Bytes,
                         size_t Offset, int Kind);
int cudaMemset(void *To, int Value, size_t Bytes);
int cudaPeekAtLastError();
int cudaSetDevice(int Device);
}

namespace warpheat::runtime::backend {

static constexpr int DeviceToHost = 2;
static constexpr int NoKernelImageForDevice = 209;

static const char *describe(int Error) {
  return Error == 0 ? nullptr : cudaGetErrorString(Error);
}

int currentDevice() {
  int Device = -1;
  return cudaGetDevice(&Device) == 0 ? Device : -1;
}

ThreadState enterDevice(int Device) {
  const ThreadState Before = {cudaPeekAtLastError() != 0, currentDevice()};
  if (Device != Before.Device)
    cudaSetDevice(Device);
  return Before;
}

void leaveDevice(ThreadState Before) {
  if (Before.Device >= 0 && Before.Device != currentDevice())
    cudaSetDevice(Before.Device);
  if (!Before.HadError)
    cudaGetLastError();
}

const char *waitForKernels() { return describe(cudaDeviceSynchronize()); }

const char *readPointer(const void *Symbol, const char *&Value) {
  Value = nullptr;
  const int Error = cudaMemcpyFromSymbol(static_cast<void *>(&Value), Symbol,
                                         sizeof(Value), 0, DeviceToHost);
  return Error == NoKernelImageForDevice ? nullptr : describe(Error);
}

const char *read(void *To, const void *From, size_t Bytes) {
  return describe(cudaMemcpy(To, From, Bytes, DeviceToHost));
}

const char *zero(void *To, size_t Bytes) {
  return describe(cudaMemset(To, 0, Bytes));
}

} // namespace warpheat::runtime::backend
