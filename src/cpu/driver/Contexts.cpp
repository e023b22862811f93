// Devices and their primary contexts, which are the only contexts here.

#include "cpu/driver/Modules.h"

#include <atomic>
#include <cstdio>

using namespace llvm;
using namespace warpheat::cpu;

// NOLINTNEXTLINE(readability-identifier-naming): CUDA's handle points to it.
struct CUctx_st {
  CUdevice Number = 0;
  unsigned Users = 0;
};

static std::map<CUdevice, CUctx_st> Primaries;
static thread_local CUcontext Current = nullptr;
/// A program that never calls cuInit uses the runtime, which needs no context.
static std::atomic<bool> ManagesContexts = false;

static bool isContext(CUcontext Context) {
  const auto Held = lockRuntime();
  return any_of(Primaries,
                [&](const auto &Entry) { return &Entry.second == Context; });
}

/// Runs \p Call in \p Context, or in the current context if that is null.
static CUresult withContext(CUcontext Context,
                            function_ref<cudaError_t()> Call) {
  if (!Context)
    return inContext(Call);
  return isContext(Context) ? withDevice(Context->Number, Call)
                            : CUDA_ERROR_INVALID_CONTEXT;
}

namespace warpheat::cpu {

CUresult asDriver(function_ref<cudaError_t()> Call) {
  const cudaError_t Earlier = cudaGetLastError();
  const cudaError_t Failure = Call();
  cudaGetLastError();
  record(Earlier);
  switch (Failure) {
  case cudaErrorInvalidDeviceFunction:
    return CUDA_ERROR_INVALID_HANDLE;
  case cudaErrorInvalidConfiguration:
  case cudaErrorInvalidPitchValue:
    return CUDA_ERROR_INVALID_VALUE;
  default:
    // The other errors have the same numbers in both APIs.
    return static_cast<CUresult>(Failure);
  }
}

CUresult inContext(function_ref<cudaError_t()> Call) {
  return ManagesContexts && !Current ? CUDA_ERROR_INVALID_CONTEXT
                                     : asDriver(Call);
}

CUresult withDevice(CUdevice Number, function_ref<cudaError_t()> Call) {
  return asDriver([&] {
    int Before = 0;
    cudaGetDevice(&Before);
    if (const cudaError_t Missing = cudaSetDevice(Number))
      return Missing;
    const cudaError_t Result = Call();
    cudaSetDevice(Before);
    return Result;
  });
}

} // namespace warpheat::cpu

CUresult cuInit(unsigned Flags) {
  ManagesContexts = true;
  return asDriver(
      [&] { return Flags == 0 ? checkDevice(0) : cudaErrorInvalidValue; });
}

CUresult cuDriverGetVersion(int *Version) {
  return asDriver([&] { return cudaDriverGetVersion(Version); });
}

CUresult cuDeviceGetCount(int *Count) {
  return asDriver([&] { return cudaGetDeviceCount(Count); });
}

CUresult cuDeviceGet(CUdevice *Result, int Number) {
  return withDevice(Number, [&] { return give(Result, Number); });
}

CUresult cuDeviceGetName(char *Name, int Size, CUdevice Number) {
  return withDevice(Number, [&] {
    return invalidUnless(Name && Size > 0 &&
                         std::snprintf(Name, Size, "the CPU device") > 0);
  });
}

CUresult cuDeviceGetUuid_v2(CUuuid *Id, CUdevice Number) {
  CUuuid Made = {"warpheat-cpu"};
  Made.bytes[sizeof(Made.bytes) - 1] = static_cast<char>(Number);
  return withDevice(Number, [&] { return give(Id, Made); });
}

#undef cuDeviceGetUuid
WARPHEAT_DRIVER_EXPORT CUresult cuDeviceGetUuid(CUuuid *Id, CUdevice Number) {
  return cuDeviceGetUuid_v2(Id, Number);
}

CUresult cuDeviceGetAttribute(int *Value, CUdevice_attribute Which,
                              CUdevice Number) {
  return asDriver([&] {
    return cudaDeviceGetAttribute(Value, static_cast<cudaDeviceAttr>(Which),
                                  Number);
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *Context, CUdevice Number) {
  return withDevice(Number, [&] {
    if (!Context)
      return cudaErrorInvalidValue;
    const auto Held = lockRuntime();
    CUctx_st &Primary = Primaries[Number];
    Primary = {Number, Primary.Users + 1};
    return give(Context, &Primary);
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice Number) {
  return withDevice(Number, [] {
    const cudaError_t Failure = cudaDeviceReset();
    return Failure ? Failure : onDevice(unloadModulesOf);
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice Number) {
  const auto Held = lockRuntime();
  const auto Found = Primaries.find(Number);
  if (Found == Primaries.end() || Found->second.Users == 0)
    return CUDA_ERROR_INVALID_CONTEXT;
  return --Found->second.Users == 0 ? cuDevicePrimaryCtxReset(Number)
                                    : CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext Context) {
  if (Context && !isContext(Context))
    return CUDA_ERROR_INVALID_CONTEXT;
  Current = Context;
  return asDriver([&] { return cudaSetDevice(Context ? Context->Number : 0); });
}

CUresult cuCtxGetCurrent(CUcontext *Context) {
  return asDriver([&] { return give(Context, Current); });
}

WARPHEAT_DRIVER_EXPORT CUresult cuCtxGetDevice_v2(CUdevice *Number,
                                                  CUcontext Context) {
  return withContext(Context, [&] { return cudaGetDevice(Number); });
}

CUresult cuCtxGetDevice(CUdevice *Number) {
  return cuCtxGetDevice_v2(Number, nullptr);
}

/// A reset keeps a context's handle, and changes its number.
CUresult cuCtxGetId(CUcontext Context, unsigned long long *Id) {
  return withContext(Context, [&] {
    return onDevice([&](Device &On) {
      return give(Id, (On.Resets * numDevices()) + On.Number);
    });
  });
}

WARPHEAT_DRIVER_EXPORT CUresult cuCtxSynchronize_v2(CUcontext Context) {
  return withContext(Context, cudaDeviceSynchronize);
}

CUresult cuCtxSynchronize() { return cuCtxSynchronize_v2(nullptr); }

WARPHEAT_DRIVER_EXPORT CUresult cuCtxRecordEvent(CUcontext Context,
                                                 CUevent Event) {
  return withContext(Context, [&] {
    const cudaError_t Failure = cudaDeviceSynchronize();
    return Failure ? Failure : cudaEventRecord(Event, nullptr);
  });
}
