#ifndef WARPHEAT_TUNE_GPU_H
#define WARPHEAT_TUNE_GPU_H

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace warpheat {

struct Gpu {
  std::string Name;
  /// The architecture, such as "sm_90" or "gfx942".
  std::string Target;
  /// An identifier that is the same in every process.
  std::string Uuid;
  /// The newest major version of CUDA that the driver supports (NVIDIA only).
  unsigned DriverCuda = 0;
  /// The timer that was chosen for this GPU (NVIDIA only); see
  /// tune/CudaTimer.h.
  std::string Timer = {};

  bool isNvidia() const { return Target.starts_with("sm_"); }
  bool isAmd() const { return Target.starts_with("gfx"); }
};

/// Returns the visible GPUs, or an error that explains why there are none.
llvm::Expected<std::vector<Gpu>> findGpus();

/// Calls \p Run once no other `optimize` by this user is using the GPU. Sharing
/// the GPU would spoil the times of both.
llvm::Error withGpuLock(const Gpu &Device,
                        llvm::function_ref<llvm::Error()> Run);

} // namespace warpheat

#endif
