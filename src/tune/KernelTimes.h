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
  /// How many of the launches used a variant.
  uint64_t VariantLaunches = 0;
  /// The time for each launch shape: the grid's dimensions, then the block's.
  std::map<std::array<int64_t, 6>, uint64_t> ByShape;
};

/// Times by mangled name. A variant's time is added to its kernel's.
using KernelTimes = std::map<std::string, KernelTime>;

/// Returns the kernels that take enough of the time to get candidates, or
/// nearly enough.
std::vector<std::string> hotKernelsIn(const KernelTimes &Times);

/// Calls \p Run, which loads the timers, with a job that names the folder for
/// their output. Returns the sums of what all processes measured.
llvm::Expected<KernelTimes> timeKernels(RunWith Run);

/// Calls \p Parse for each line of the files with \p Suffix in \p Folder, which
/// has one for each process. \p Parse returns false if the line is malformed.
llvm::Error readLines(
    const ScratchFolder &Folder, llvm::StringRef Suffix,
    llvm::function_ref<bool(llvm::StringRef Line, unsigned Process)> Parse);

} // namespace warpheat

#endif
