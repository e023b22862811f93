// What a program built for the CPU device holds in place of a fat binary, and
// how it reaches that device's library.

#ifndef WARPHEAT_ABI_CPUIMAGE_H
#define WARPHEAT_ABI_CPUIMAGE_H

#include <stdint.h>

namespace warpheat::abi {

constexpr uint64_t CpuImageMagic = 0x3130757063687721; // "!whcpu01"

/// What the CPU device's libcuda.so.1 calls each device.
constexpr char CpuDeviceName[] = "the CPU device";

/// An nvcc object defines this as the path of the library, for its stubs.
constexpr char CpuLibrarySymbol[] = "__warpheat_cpu_library";

/// The device code follows: Clang's bitcode, or nvcc's PTX.
struct CpuImage {
  uint64_t Magic;
  uint64_t CodeSize;
  /// 90 for sm_90; zero for HIP.
  uint32_t ComputeCapability;
  /// Compiled with -fgpu-rdc, and so linked with its neighbours when loaded.
  uint32_t Relocatable;

  const char *code() const { return reinterpret_cast<const char *>(this + 1); }
};

/// What a program registers with CUDA's or HIP's runtime.
struct FatbinWrapper {
  uint32_t Magic;
  uint32_t Version;
  /// Or a real fat binary, which starts with another magic number.
  const CpuImage *Image;
};

} // namespace warpheat::abi

extern "C" {
/// In the program: loads the CPU device's library, and asks it.
void *__warpheat_cpu_find(const char *Library, const char *Name);
/// In the program: ends it, since a real cudart was linked in the stubs' place.
void __warpheat_cpu_displaced();
/// In the library, with a stub in the program: finds a function of the driver.
void *__warpheat_cpu_driver(const char *Name);
/// In the library: the function to jump to for the call \p Name.
void *__warpheat_cpu_entry(const char *Library, const char *Name);
/// In the library, and in its libcuda.so.1. While \p Reads is nonzero, this
/// thread may read counts from a device on which a kernel has failed.
int warpheatReadCounts(int Reads);
/// In the library: ends the kernel that is running, and keeps its counts. No
/// launch returns afterwards.
void __warpheat_cpu_interrupt();
}

#endif
