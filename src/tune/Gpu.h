#ifndef WARPHEAT_TUNE_GPU_H
#define WARPHEAT_TUNE_GPU_H

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace warpheat {

struct Gpu {
  std::string Name;
  /// Such as "sm_90" or "gfx942".
  std::string Target;
  /// The same in every process.
  std::string Uuid;
  /// For NVIDIA's: the newest major version of CUDA that the driver supports.
  unsigned DriverCuda = 0;
  /// For NVIDIA's: the timer that was chosen for it; see tune/CudaTimer.h.
  std::string Timer = {};

  bool isNvidia() const { return Target.starts_with("sm_"); }
  bool isAmd() const { return Target.starts_with("gfx"); }
};

/// The visible GPUs; having none is an error that says why.
llvm::Expected<std::vector<Gpu>> findGpus();

/// Calls \p Run once no other `optimize` of this user's is using the GPU, whose
/// kernels would spoil the times of both.
llvm::Error takeTurn(const Gpu &On, llvm::function_ref<llvm::Error()> Run);

} // namespace warpheat

#endif
