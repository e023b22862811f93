#ifndef WARPHEAT_TUNE_KERNELTIMES_H
#define WARPHEAT_TUNE_KERNELTIMES_H

#include "support/Files.h"
#include "tune/RunSettings.h"

#include <array>
#include <map>
#include <string>
#include <vector>

namespace warpheat {

struct KernelTime {
  uint64_t Nanoseconds = 0;
  uint64_t Launches = 0;
  /// Those of the launches that went to a variant.
  uint64_t VariantLaunches = 0;
  /// The time again, by the grid's sizes and then the block's.
  std::map<std::array<int64_t, 6>, uint64_t> ByShape;
};

/// By mangled name; a kernel's variants count as the kernel.
using KernelTimes = std::map<std::string, KernelTime>;

/// Returns the kernels that take enough of the time to get candidates, or
/// nearly enough.
std::vector<std::string> hotKernelsIn(const KernelTimes &Times);

/// Calls \p Run, which loads the timers, with a job that tells them
/// where to write. Adds up what every process measured.
llvm::Expected<KernelTimes> timeKernels(RunWith Run);

/// Passes each line that a process wrote to a file with \p Suffix in \p Folder.
/// \p Take returns false if it makes no sense.
llvm::Error readLines(
    const ScratchFolder &Folder, llvm::StringRef Suffix,
    llvm::function_ref<bool(llvm::StringRef Line, unsigned Process)> Take);

} // namespace warpheat

#endif
