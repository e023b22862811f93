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
  /// By GPU: where memory has been allocated. Some may have been freed.
  std::map<int, std::set<uint64_t>> Allocated;
  /// The same for memory that all GPUs can reach.
  std::set<uint64_t> AllocatedForAll;
  /// Addresses in allocations that other processes have been given.
  std::set<uint64_t> Exported;
  /// Kernels can reach memory of another process, API or GPU.
  bool HasImports = false;
  std::set<CUcontext> Contexts;
};

/// The name of the timer's own kernel, which is not counted.
constexpr char DigestKernelName[] = "warpheatDigest";

/// Never destroyed, since CUPTI's thread outlives static objects.
Activity &activity();
/// Brings the activity up to date, and keeps it so. The driver must not be
/// called meanwhile, since it may call back.
[[nodiscard]] std::unique_lock<std::mutex> catchUp();

/// Starts to record kernels; for rehearsals, memory and calls too.
CUptiResult watchProgram(bool Rehearses);

} // namespace warpheat

#endif
