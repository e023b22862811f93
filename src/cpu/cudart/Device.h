#ifndef WARPHEAT_CPU_CUDART_DEVICE_H
#define WARPHEAT_CPU_CUDART_DEVICE_H

#include "cpu/Program.h"
#include "cpu/cudart/Api.h"

#include <map>
#include <mutex>

namespace warpheat::cpu {

/// The state that a device reset clears.
struct Context {
  /// After a kernel fails, every call returns that kernel's error.
  cudaError_t Failure = cudaSuccess;
  /// False if the kernel that failed has dropped its counts.
  bool KeepsCounts = true;
  unsigned Flags = 0;
  cudaFuncCache Cache = cudaFuncCachePreferNone;
  std::map<cudaLimit, size_t> Limits = {{cudaLimitStackSize, 1 << 10},
                                        {cudaLimitPrintfFifoSize, 1 << 20},
                                        {cudaLimitMallocHeapSize, 8 << 20}};
  /// The limit on dynamic shared memory, by stub, where the program has set
  /// one.
  llvm::DenseMap<const void *, uint64_t> MaxDynamicShared;
};

struct Device : Context {
  int Ordinal = 0;
  uint64_t Resets = 0;
  llvm::DenseMap<const Image *, std::unique_ptr<Program>> Programs;
};

/// Guards all of the runtime's state. The mutex is recursive.
struct RuntimeMutex {
  static void lock();
  static void unlock();
  /// Releases the mutex fully, for a thread that will never return to the calls
  /// that locked it.
  static void unlockAll();
};

std::unique_lock<RuntimeMutex> lockRuntime();

/// Returns true once the program has called the runtime, and not only the
/// driver.
bool usesRuntime();
void noteRuntimeCall();

int numDevices();
int currentDevice();
/// Resets this thread's device, which also discards its counts.
void resetDevice();
/// Returns success if \p Ordinal is a usable device.
cudaError_t checkDevice(int Ordinal);

/// Saves an error for cudaGetLastError, and returns it.
cudaError_t record(cudaError_t Result);

inline cudaError_t invalidUnless(bool Valid) {
  return Valid ? cudaSuccess : cudaErrorInvalidValue;
}

/// Stores \p Value through \p To. Returns cudaErrorInvalidValue if \p To is
/// null.
template <typename T, typename U> cudaError_t store(T *To, U Value) {
  if (To)
    *To = Value;
  return invalidUnless(To);
}

/// Runs \p Body on this thread's device, under the lock, and records its error.
/// Fails instead if the device is missing or a kernel on it has failed.
cudaError_t onDevice(llvm::function_ref<cudaError_t(Device &)> Body);
/// Runs \p Body under the lock and records its error, if the device \p Ordinal
/// exists.
cudaError_t forDevice(int Ordinal, llvm::function_ref<cudaError_t()> Body);
/// Returns and records the error, if any, that makes this thread's device
/// unusable. It also serves as the calls that have nothing to do.
cudaError_t checkContext();

} // namespace warpheat::cpu

#endif
