#include "tune/timer/Snapshot.h"

#include <algorithm>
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

/// Adds to *sum a hash of each byte together with its address.
static constexpr char ChecksumPtx[] = R"(
.version 7.0
.target sm_52
.address_size 64
.entry checksum(.param .u64 start, .param .u64 end, .param .u64 sum) {
  .reg .b64 at, last, step, byte, high, total;
  .reg .b32 block, size, thread, blocks;
  .reg .pred done;
  ld.param.u64 at, [start];  ld.param.u64 last, [end];
  mov.u32 block, %ctaid.x;   mov.u32 size, %ntid.x;
  mov.u32 thread, %tid.x;    mov.u32 blocks, %nctaid.x;
  mad.wide.u32 at, block, size, at;
  mad.wide.u32 at, thread, 1, at;
  mul.wide.u32 step, blocks, size;
  mov.u64 total, 0;
again:
  setp.ge.u64 done, at, last;
  @done bra finish;
  ld.global.u8 byte, [at];
  mad.lo.u64 byte, at, 256, byte;
  mul.lo.u64 byte, byte, 0x9e3779b97f4a7c15;
  shr.u64 high, byte, 29;
  xor.b64 byte, byte, high;
  mad.lo.u64 total, byte, byte, total;
  add.u64 at, at, step;
  bra again;
finish:
  ld.param.u64 at, [sum];
  red.global.add.u64 [at], total;
})";

std::optional<uint64_t> Snapshot::checksum() const {
  constexpr unsigned Threads = 256;
  constexpr uint64_t MostBlocks = 1024;
  // The driver caches what it compiles.
  CUmodule Module = nullptr;
  if (DRIVER_CALL(cuModuleLoadData)(&Module, ChecksumPtx) != CUDA_SUCCESS)
    return std::nullopt;
  CUdeviceptr Total = Copy;
  for (const auto &[Start, Size] : SizeAt)
    Total += padded(Size);
  CUfunction Kernel = nullptr;
  uint64_t Sum = 0;
  bool Works = DRIVER_CALL(cuModuleGetFunction)(&Kernel, Module, "checksum") ==
                   CUDA_SUCCESS &&
               DRIVER_CALL(cuMemsetD8)(Total, 0, sizeof(Sum)) == CUDA_SUCCESS;
  for (const auto &[Start, Size] : SizeAt) {
    uint64_t Bounds[] = {Start, Start + Size};
    void *Arguments[] = {Bounds, Bounds + 1, &Total};
    Works = Works &&
            DRIVER_CALL(cuLaunchKernel)(
                Kernel, std::min((Size / Threads) + 1, MostBlocks), 1, 1,
                Threads, 1, 1, 0, nullptr, Arguments, nullptr) == CUDA_SUCCESS;
  }
  Works = Works &&
          DRIVER_CALL(cuMemcpyDtoH)(&Sum, Total, sizeof(Sum)) == CUDA_SUCCESS;
  DRIVER_CALL(cuModuleUnload)(Module);
  return Works ? std::optional(Sum) : std::nullopt;
}

} // namespace warpheat
