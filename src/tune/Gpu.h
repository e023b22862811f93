#ifndef WARPHEAT_TUNE_GPU_H
#define WARPHEAT_TUNE_GPU_H

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace warpheat {

struct Gpu {
  std::string Name;
  /// Such as "sm_90".
  std::string Target;
};

/// The visible NVIDIA GPUs; having none is an error that says why.
llvm::Expected<std::vector<Gpu>> findGpus();

} // namespace warpheat

#endif
