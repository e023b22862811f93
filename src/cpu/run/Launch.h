#ifndef WARPHEAT_CPU_RUN_LAUNCH_H
#define WARPHEAT_CPU_RUN_LAUNCH_H

#include "cpu/run/Thread.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace warpheat::cpu {

/// Dynamic shared memory, far enough into the window for negative indices to
/// land in the window too.
constexpr uint64_t DynamicSharedOffset = 64 << 20;

/// A variable's part of the shared window.
struct SharedRange {
  uint64_t Offset;
  uint64_t Size;
};

/// A variable that holds counters. See run/LaunchCounts.h.
struct CounterTable {
  llvm::MutableArrayRef<uint64_t> Words;
  /// Its counts are true even if threads do not reach their end.
  bool CountsAtOnce = false;
};

/// See cudart/DeviceRuntime.cpp.
struct DeviceRequests;

struct Launch {
  /// Ends by calling exitThread.
  void (*Entry)(Thread *, const void *Arguments) = nullptr;
  const void *Arguments = nullptr;
  /// Mangled.
  llvm::StringRef Kernel;
  Extent GridSize;
  Extent BlockSize;
  unsigned WarpWidth = 0;
  uint32_t DynamicSharedBytes = 0;
  /// Only in a cooperative launch.
  uint64_t *GridBarrier = nullptr;
  /// What else the kernel reads of its launch, in its GPU's own layout.
  const void *Records = nullptr;
  DeviceRequests *Requests = nullptr;
  /// In order of offset.
  llvm::ArrayRef<SharedRange> StaticShared;
  llvm::ArrayRef<CounterTable> Tables;
};

/// The ways in which a kernel fails on a GPU too; and a stop, after which
/// runKernel does not return.
enum class Fault : uint8_t {
  None,
  Trap,
  Assert,
  IllegalAddress,
  Misaligned,
  Stop
};

/// Runs a kernel to its end, on all cores. Launches take turns.
Fault runKernel(const Launch &Job);
/// Returns once the launch that is running has had its turn.
void waitForLaunch();

} // namespace warpheat::cpu

#endif
