#ifndef WARPHEAT_TUNE_TIMER_ACTIVITY_H
#define WARPHEAT_TUNE_TIMER_ACTIVITY_H

#include "tune/timer/Totals.h"

#include <cupti.h>

#include <mutex>
#include <set>

namespace warpheat {

/// What CUPTI has reported of the program.
struct Activity {
  std::mutex Lock;
  Totals ByKernel;
  Total SinceReplay;
  /// The addresses of each GPU's allocations. Some may have been freed.
  std::map<int, std::set<uint64_t>> Allocated;
  /// The addresses of the allocations that all GPUs can reach.
  std::set<uint64_t> AllocatedForAll;
  /// Addresses in allocations that are shared with other processes.
  std::set<uint64_t> Exported;
  /// Whether kernels can reach memory of another process, API or GPU.
  bool HasImports = false;
  std::set<CUcontext> Contexts;
};

/// The name of the timer's own kernel, which is left out of the times.
constexpr char DigestKernelName[] = "warpheatDigest";

/// Returns the process's one Activity. It is never destroyed, since CUPTI's
/// thread outlives static objects.
Activity &activity();
/// Flushes CUPTI's buffers into the activity, and returns its lock. The driver
/// must not be called while the lock is held, since it may call back.
[[nodiscard]] std::unique_lock<std::mutex> catchUp();

/// Starts recording kernels. If \p Rehearses, also records allocations and API
/// calls.
CUptiResult watchProgram(bool Rehearses);

} // namespace warpheat

#endif
