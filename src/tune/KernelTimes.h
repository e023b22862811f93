#ifndef WARPHEAT_TUNE_KERNELTIMES_H
#define WARPHEAT_TUNE_KERNELTIMES_H

#include "llvm/Support/Error.h"

#include <map>
#include <string>

namespace warpheat {

struct KernelTime {
  uint64_t Nanoseconds = 0;
  uint64_t Launches = 0;
};

/// By mangled name.
using KernelTimes = std::map<std::string, KernelTime>;
using Environment = std::map<std::string, std::string>;

/// Fails if the timer, or the CUPTI that it needs, does not load.
llvm::Error checkTimer();

/// Calls \p Run with the variables that make CUDA programs time their kernels,
/// and adds up what every process measured.
llvm::Expected<KernelTimes>
timeKernels(llvm::function_ref<llvm::Error(const Environment &)> Run);

} // namespace warpheat

#endif
