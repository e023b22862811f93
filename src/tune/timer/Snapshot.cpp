#include "tune/timer/Snapshot.h"

#include <cuda.h>
#include <dlfcn.h>

namespace warpheat {

/// Copies run at full speed between addresses that are aligned so.
static constexpr uint64_t Alignment = 256;

static void *driverFunction(const char *Name) {
  static void *Driver = dlopen("libcuda.so.1", RTLD_LAZY);
  return dlsym(Driver, Name);
}

// The driver is looked up by hand, so that Warpheat builds without one. The
// second macro sees the name with the version that cuda.h adds.
#define DRIVER_CALL(Name) VERSIONED_CALL(Name)
#define VERSIONED_CALL(Name)                                                   \
  reinterpret_cast<decltype(&(Name))>(driverFunction(#Name))

bool waitForGpu() { return DRIVER_CALL(cuCtxSynchronize)() == CUDA_SUCCESS; }

int currentGpu() {
  CUdevice Device = -1;
  DRIVER_CALL(cuCtxGetDevice)(&Device);
  return Device;
}

static uint64_t padded(uint64_t Size) {
  return (Size + Alignment - 1) / Alignment * Alignment;
}

Snapshot::Snapshot(std::set<uint64_t> &Addresses) {
  std::erase_if(Addresses, [&](uint64_t Address) {
    CUdeviceptr Start = 0;
    size_t Size = 0;
    if (DRIVER_CALL(cuMemGetAddressRange)(&Start, &Size, Address) !=
        CUDA_SUCCESS)
      return true;
    SizeAt[Start] = Size;
    return false;
  });
  uint64_t Total = Alignment;
  for (const auto &[Start, Size] : SizeAt)
    Total += padded(Size);
  if (DRIVER_CALL(cuMemAlloc)(&Copy, Total) != CUDA_SUCCESS) {
    Copy = 0;
  } else if (!copy(/*Back=*/false)) {
    DRIVER_CALL(cuMemFree)(Copy);
    Copy = 0;
  }
}

Snapshot::~Snapshot() {
  if (isTaken())
    DRIVER_CALL(cuMemFree)(Copy);
}

bool Snapshot::copy(bool Back) const {
  const auto Transfer = DRIVER_CALL(cuMemcpyAsync);
  CUdeviceptr Kept = Copy;
  for (const auto &[Start, Size] : SizeAt) {
    if (Transfer(Back ? Start : Kept, Back ? Kept : Start, Size, nullptr) !=
        CUDA_SUCCESS)
      return false;
    Kept += padded(Size);
  }
  return waitForGpu();
}

} // namespace warpheat
