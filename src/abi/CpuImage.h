// What a program built for the CPU device holds in place of a fat binary, and
// how it reaches that device's library.

#ifndef WARPHEAT_ABI_CPUIMAGE_H
#define WARPHEAT_ABI_CPUIMAGE_H

#include <stdint.h>

namespace warpheat::abi {

constexpr uint64_t CpuImageMagic = 0x3130757063687721; // "!whcpu01"

/// The name that the CPU device's libcuda.so.1 reports for each device.
constexpr char CpuDeviceName[] = "the CPU device";

/// An nvcc object defines this symbol as the library's path, for its stubs.
constexpr char CpuLibrarySymbol[] = "__warpheat_cpu_library";

/// A header that is followed by the device code: Clang's bitcode, or nvcc's
/// PTX.
struct CpuImage {
  uint64_t Magic;
  uint64_t CodeSize;
  /// 90 for sm_90; zero for HIP.
  uint32_t ComputeCapability;
  /// Nonzero if the code was compiled with -fgpu-rdc, and so is linked with the
  /// other images when it is loaded.
  uint32_t Relocatable;

  const char *code() const { return reinterpret_cast<const char *>(this + 1); }
};

/// What a program registers with CUDA's or HIP's runtime.
struct FatbinWrapper {
  uint32_t Magic;
  uint32_t Version;
  /// This may also point to a real fat binary, which starts with another magic
  /// number.
  const CpuImage *Image;
};

} // namespace warpheat::abi

extern "C" {
/// Loads the CPU device's library, and returns its function for the call
/// \p Name. The program defines this.
void *__warpheat_cpu_find(const char *Library, const char *Name);
/// Exits with an error, since a real cudart was linked in place of the stubs.
/// The program defines this.
void __warpheat_cpu_displaced();
/// Returns a function of the driver. The library defines this, and the program
/// has a stub for it.
void *__warpheat_cpu_driver(const char *Name);
/// Returns the function to jump to for the call \p Name. The library defines
/// this.
void *__warpheat_cpu_entry(const char *Library, const char *Name);
/// While \p Reads is nonzero, this thread may read counts from a device on
/// which a kernel has failed. The library and its libcuda.so.1 define this.
int warpheatReadCounts(int Reads);
/// Ends the running kernel, and keeps its counts. No launch returns afterwards.
/// The library defines this.
void __warpheat_cpu_interrupt();
}

#endif
