#ifndef WARPHEAT_CPU_RUN_LAUNCH_H
#define WARPHEAT_CPU_RUN_LAUNCH_H

#include "cpu/run/Thread.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace warpheat::cpu {

/// Dynamic shared memory starts far enough into the window that negative
/// indices land in the window too.
constexpr uint64_t DynamicSharedOffset = 64 << 20;

/// A variable's part of the shared window.
struct SharedRange {
  uint64_t Offset;
  uint64_t Size;
};

/// A variable that holds counters. See run/LaunchCounts.h.
struct CounterTable {
  llvm::MutableArrayRef<uint64_t> Words;
  /// Each increment goes straight to the table, not to a register, so the
  /// counts are valid even if threads do not finish.
  bool IsUpdatedDirectly = false;
};

/// See cudart/DeviceRuntime.cpp.
struct DeviceRequests;

struct Launch {
  /// The function that each thread runs. It ends by calling exitThread.
  void (*Entry)(Thread *, const void *Arguments) = nullptr;
  const void *Arguments = nullptr;
  /// The kernel's mangled name.
  llvm::StringRef Kernel;
  Extent GridSize;
  Extent BlockSize;
  unsigned WarpWidth = 0;
  uint32_t DynamicSharedBytes = 0;
  /// Null unless the launch is cooperative.
  uint64_t *GridBarrier = nullptr;
  /// Other launch data that the kernel reads, in its GPU's own layout.
  const void *Records = nullptr;
  DeviceRequests *Requests = nullptr;
  /// The static shared variables, sorted by offset.
  llvm::ArrayRef<SharedRange> StaticShared;
  llvm::ArrayRef<CounterTable> Tables;
};

/// How a launch failed. All but Stop also happen on a GPU. After Stop,
/// runKernel does not return.
enum class Fault : uint8_t {
  None,
  Trap,
  Assert,
  IllegalAddress,
  Misaligned,
  Stop
};

/// Runs a kernel to its end, on all cores. Only one launch runs at a time.
Fault runKernel(const Launch &Job);
/// Waits until the running launch, if there is one, has ended.
void waitForLaunch();

} // namespace warpheat::cpu

#endif
