#ifndef WARPHEAT_CPU_CUDART_DEVICE_H
#define WARPHEAT_CPU_CUDART_DEVICE_H

#include "cpu/Program.h"
#include "cpu/cudart/Api.h"

#include <map>
#include <mutex>

namespace warpheat::cpu {

/// What a reset takes away.
struct Context {
  /// After a kernel fails, every call gives its error.
  cudaError_t Failure = cudaSuccess;
  /// False if the kernel that failed has dropped its counts.
  bool KeepsCounts = true;
  unsigned Flags = 0;
  cudaFuncCache Cache = cudaFuncCachePreferNone;
  std::map<cudaLimit, size_t> Limits = {{cudaLimitStackSize, 1 << 10},
                                        {cudaLimitPrintfFifoSize, 1 << 20},
                                        {cudaLimitMallocHeapSize, 8 << 20}};
  /// By kernel, where the program has set it.
  llvm::DenseMap<const void *, uint64_t> MaxDynamicShared;
};

struct Device : Context {
  int Ordinal = 0;
  uint64_t Resets = 0;
  llvm::DenseMap<const Image *, std::unique_ptr<Program>> Programs;
};

/// Guards all of the runtime's state. A thread may lock it again.
struct RuntimeMutex {
  static void lock();
  static void unlock();
  /// For a thread that will never return to the calls that hold it.
  static void unlockAll();
};

std::unique_lock<RuntimeMutex> lockRuntime();

/// True once the program has called the runtime, and not only the driver.
bool usesRuntime();
void noteRuntimeCall();

int numDevices();
int currentDevice();
/// Takes away all that this thread's device holds, counts included.
void resetDevice();
/// Success if \p Ordinal names a device.
cudaError_t checkDevice(int Ordinal);

/// Keeps an error for cudaGetLastError, and returns it.
cudaError_t record(cudaError_t Result);

inline cudaError_t invalidUnless(bool Valid) {
  return Valid ? cudaSuccess : cudaErrorInvalidValue;
}

/// Stores a call's result through the caller's pointer.
template <typename T, typename U> cudaError_t store(T *To, U Value) {
  if (To)
    *To = Value;
  return invalidUnless(To);
}

/// Runs a call that needs this thread's device in working order, under the
/// lock, and records its error.
cudaError_t onDevice(llvm::function_ref<cudaError_t(Device &)> Body);
/// Runs a call about the device \p Ordinal in the same way, if there is one.
cudaError_t forDevice(int Ordinal, llvm::function_ref<cudaError_t()> Body);
/// For a call that has nothing to do.
cudaError_t checkContext();

} // namespace warpheat::cpu

#endif
