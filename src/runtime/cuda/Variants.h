#ifndef WARPHEAT_RUNTIME_CUDA_VARIANTS_H
#define WARPHEAT_RUNTIME_CUDA_VARIANTS_H

#include "runtime/Dispatch.h"

namespace warpheat::runtime {

/// The driver and cudart number these alike.
enum FunctionAttribute : uint8_t {
  MaxThreadsPerBlock = 0,
  MaxDynamicShared = 8,
  Carveout = 9
};

namespace backend {
/// Returns the variant's function in the thread's context, or null if it has no
/// code for that GPU.
void *load(const abi::Kernel &Generic, const abi::Variant &Variant);
/// Launches the generic kernel as the program would, but through the driver.
bool launchGeneric(const abi::Kernel &Generic, const LaunchConfig &Config,
                   void **Arguments);
/// False also if the driver cannot tell.
bool isKnownNotCapturing(void *Stream);
} // namespace backend

} // namespace warpheat::runtime

#endif
