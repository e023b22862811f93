// Uses whichever cudart the program links, static or shared. The declarations
// are repeated here because CUDA's headers need a C++ library.

#include "runtime/Backend.h"

extern "C" {
int cudaDeviceSynchronize();
int cudaGetDevice(int *Device);
// CUDA 11 has no Status.
int cudaGetDriverEntryPoint(const char *Name, void **Function,
                            unsigned long long Flags, int *Status);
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

void *driverFunction(const char *Name, void *&Known) {
  void *Found = __atomic_load_n(&Known, __ATOMIC_RELAXED);
  if (!Found) {
    const ThreadState Before = {.HadError = cudaPeekAtLastError() != 0};
    cudaGetDriverEntryPoint(Name, &Found, 0, nullptr);
    leaveDevice(Before);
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
  enum : uint8_t { Managed = 8, FromMalloc = 10, Start, Size, Pool = 17 };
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
