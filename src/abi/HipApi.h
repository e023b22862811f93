// The parts of HIP's interface that Warpheat uses, so that it builds without
// ROCm. A test compares them with HIP's own headers.

#ifndef WARPHEAT_ABI_HIPAPI_H
#define WARPHEAT_ABI_HIPAPI_H

#include <stddef.h>
#include <stdint.h>

namespace warpheat::abi::hip {

enum Status : uint16_t {
  InvalidImage = 200,
  NoBinaryForGpu = 209,
  InvalidKernelFile = 218,
  FileNotFound = 301,
  NotFound = 500,
  NotReady = 600
};

struct FunctionAttributes {
  int BinaryVersion;
  int CacheMode;
  size_t ConstantBytes;
  size_t LocalBytes;
  int MaxDynamicShared;
  int MaxThreadsPerBlock;
  int Registers;
  int Carveout;
  int PtxVersion;
  size_t SharedBytes;
};

struct PointerAttributes {
  /// The memory type, whose values changed with ROCm 6.
  int Type;
  int Device;
  void *DevicePointer;
  void *HostPointer;
  int IsManaged;
  unsigned Flags;
};

struct MemoryLocation {
  /// The value 1 means that the location is a device.
  int Type = 1;
  int Device;
};

/// One device's part of a multi-device launch.
struct LaunchParameters {
  const void *Kernel;
  uint32_t Shape[6];
  void **Arguments;
  size_t SharedBytes;
  void *Stream;
};

/// The structure that hipGetDeviceProperties fills in. Since ROCm 6, the
/// headers map that name to another function, which has another structure.
struct Properties {
  char Name[256];
  int Limits[35];
  /// Such as "gfx90a:sramecc+:xnack-".
  char Architecture[256];
  int Rest[35];
};

/// The names of HIP's library, newest first.
constexpr const char *Libraries[] = {"libamdhip64.so.7", "libamdhip64.so.6",
                                     "libamdhip64.so.5", "libamdhip64.so"};

} // namespace warpheat::abi::hip

#endif
