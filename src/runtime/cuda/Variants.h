#ifndef WARPHEAT_RUNTIME_CUDA_VARIANTS_H
#define WARPHEAT_RUNTIME_CUDA_VARIANTS_H

#include "runtime/Dispatch.h"

namespace warpheat::runtime {

// CUDA's structures are repeated here, since its headers need a C++ library.
struct LaunchAttribute {
  uint32_t Id;
  uint32_t Padding;
  uint32_t Value[16];
};

struct DriverLaunchConfig {
  Dim3 Grid;
  Dim3 Block;
  unsigned SharedBytes;
  void *Stream;
  const LaunchAttribute *Attributes;
  unsigned NumAttributes;
};

/// The values of the driver's CUfunction_attribute.
enum FunctionAttribute : uint8_t {
  MaxThreadsPerBlock = 0,
  NumRegisters = 4,
  MaxDynamicShared = 8,
  Carveout = 9,
  ClusterWidth = 11
};

namespace backend {
/// Returns false if the stream is capturing, or if the driver cannot tell.
bool isKnownNotCapturing(void *Stream);
} // namespace backend

} // namespace warpheat::runtime

#endif
