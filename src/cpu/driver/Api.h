// CUDA's driver functions, which the files in this folder define on top of the
// runtime's. Programs reach them through libcuda.so.1; see Forwarders.cpp.
//
// The two APIs share their handles. A CUfunction is what the runtime calls a
// stub, and streams, events and graphs are the same objects in both.

#ifndef WARPHEAT_CPU_DRIVER_API_H
#define WARPHEAT_CPU_DRIVER_API_H

#include "cpu/cudart/Device.h"

#pragma GCC visibility push(default)
#include <cuda.h>

#if CUDA_VERSION < 12000
extern "C" CUresult cuCtxGetId(CUcontext Context, unsigned long long *Id);
#endif
#pragma GCC visibility pop

/// Exports a version of a function that cuda.h may not declare.
#define WARPHEAT_DRIVER_EXPORT extern "C" __attribute__((visibility("default")))

namespace warpheat::cpu {

/// Returns the thread's current context, or null.
CUcontext currentContext();

/// Runs a runtime call for the driver, and translates its error. The runtime's
/// last error is left unchanged.
CUresult asDriver(llvm::function_ref<cudaError_t()> Call);
/// Works like asDriver, but fails unless the thread has a live current context.
CUresult inContext(llvm::function_ref<cudaError_t()> Call);
/// Works like asDriver, with \p Ordinal as the thread's device during the call.
CUresult withDevice(CUdevice Ordinal, llvm::function_ref<cudaError_t()> Call);

/// Fails unless \p Stream is a live stream or a default one.
cudaError_t checkStreamHandle(CUstream Stream);

inline void *asPointer(CUdeviceptr Address) {
  return llvm::bit_cast<void *>(Address);
}

inline cudaArray_t asArray(CUarray Array) {
  return reinterpret_cast<cudaArray_t>(Array);
}

inline CUdeviceptr asAddress(const void *Pointer) {
  return reinterpret_cast<CUdeviceptr>(Pointer);
}

} // namespace warpheat::cpu

#endif
