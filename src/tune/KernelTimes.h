#ifndef WARPHEAT_TUNE_KERNELTIMES_H
#define WARPHEAT_TUNE_KERNELTIMES_H

#include "support/Process.h"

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

/// Launches of one kernel that the same variants may take, and what each of
/// those would need for them all.
struct RehearsedLaunches {
  uint64_t Launches = 0;
  /// Zero if they were not timed.
  uint64_t GenericNs = 0;
  std::map<std::string, uint64_t> ByVariant;
};

/// By kernel.
using Rehearsals = std::map<std::string, std::vector<RehearsedLaunches>>;

/// Runs the workload with these variables set.
using RunWith = llvm::function_ref<llvm::Error(const Environment &)>;

/// Fails if the timer, or the CUPTI that it needs, does not load.
llvm::Error checkTimer();

/// Calls \p Run with the variables that make CUDA programs time their kernels,
/// and adds up what every process measured.
llvm::Expected<KernelTimes> timeKernels(RunWith Run);

/// The same, for a program with all candidates, which rehearses them during the
/// first \p Seconds of the run.
llvm::Expected<Rehearsals> rehearseKernels(RunWith Run, double Seconds);

} // namespace warpheat

#endif
