// Contexts. Each owns its modules, but a device's contexts share its memory,
// streams and errors. The device is reset when its last context is destroyed.

#include "cpu/driver/Modules.h"

#include <list>

using namespace llvm;
using namespace warpheat::cpu;

// NOLINTNEXTLINE(readability-identifier-naming): CUDA's handle points to it.
struct CUctx_st {
  CUdevice Ordinal = 0;
  bool IsPrimary = false;
  /// A context that the program created has one user, until it is destroyed.
  unsigned Users = 0;
  /// A reset keeps a primary context's handle, but changes its ID.
  uint64_t Id = 0;
};

/// Destroyed contexts stay here, since other threads may still hold their
/// handles.
static std::list<CUctx_st> Contexts;
static uint64_t NextId = 0;
/// The thread's context stack, with the current context last.
static thread_local SmallVector<CUcontext> Stack;

static CUcontext primaryOf(CUdevice Ordinal) {
  const auto Lock = lockRuntime();
  for (CUctx_st &Context : Contexts)
    if (Context.IsPrimary && Context.Ordinal == Ordinal)
      return &Context;
  return &Contexts.emplace_back(CUctx_st{Ordinal, true, 0, NextId++});
}

static bool isLive(CUcontext Context) {
  const auto Lock = lockRuntime();
  return any_of(Contexts, [&](const CUctx_st &Other) {
    return &Other == Context && (Other.IsPrimary || Other.Users != 0);
  });
}

/// Runs \p Call in \p Context, or in the current context if that is null.
static CUresult withContext(CUcontext Context,
                            function_ref<cudaError_t()> Call) {
  if (!Context)
    return inContext(Call);
  return isLive(Context) ? withDevice(Context->Ordinal, Call)
                         : CUDA_ERROR_INVALID_CONTEXT;
}

namespace warpheat::cpu {

/// The runtime makes the primary context of its device current, unless the
/// thread has another context on that device.
CUcontext currentContext() {
  CUcontext Top = Stack.empty() ? nullptr : Stack.back();
  if (!usesRuntime() || (Top && Top->Ordinal == currentDevice()))
    return Top;
  return primaryOf(currentDevice());
}

CUresult asDriver(function_ref<cudaError_t()> Call) {
  const cudaError_t LastError = cudaGetLastError();
  const cudaError_t Failure = Call();
  cudaGetLastError();
  record(LastError);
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
  CUcontext Current = currentContext();
  if (!Current)
    return CUDA_ERROR_INVALID_CONTEXT;
  return isLive(Current) ? asDriver(Call) : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

CUresult withDevice(CUdevice Ordinal, function_ref<cudaError_t()> Call) {
  return asDriver([&] {
    int Previous = 0;
    cudaGetDevice(&Previous);
    if (const cudaError_t Failure = cudaSetDevice(Ordinal))
      return Failure;
    const cudaError_t Result = Call();
    cudaSetDevice(Previous);
    return Result;
  });
}

} // namespace warpheat::cpu

static CUresult endContext(CUcontext Context) {
  return withDevice(Context->Ordinal, [&] {
    const auto Lock = lockRuntime();
    const bool IsShared = (usesRuntime() && !Context->IsPrimary) ||
                          any_of(Contexts, [&](const CUctx_st &Other) {
                            return &Other != Context &&
                                   Other.Ordinal == Context->Ordinal &&
                                   Other.Users != 0;
                          });
    if (!IsShared)
      resetDevice();
    Context->Id = NextId++;
    return onDevice([&](Device &Dev) { return unloadModulesOf(Dev, Context); });
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *Context, CUdevice Ordinal) {
  return withDevice(Ordinal, [&] {
    if (!Context)
      return cudaErrorInvalidValue;
    const auto Lock = lockRuntime();
    *Context = primaryOf(Ordinal);
    ++(*Context)->Users;
    return cudaSuccess;
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice Ordinal) {
  return endContext(primaryOf(Ordinal));
}

CUresult cuDevicePrimaryCtxRelease(CUdevice Ordinal) {
  const auto Lock = lockRuntime();
  CUcontext Primary = primaryOf(Ordinal);
  if (Primary->Users == 0)
    return CUDA_ERROR_INVALID_CONTEXT;
  // The runtime is one more user.
  return --Primary->Users != 0 || usesRuntime() ? CUDA_SUCCESS
                                                : endContext(Primary);
}

/// Sets the runtime's current device to that of the context on top of the
/// stack.
static CUresult syncRuntimeDevice() {
  return asDriver(
      [] { return cudaSetDevice(Stack.empty() ? 0 : Stack.back()->Ordinal); });
}

CUresult cuCtxPushCurrent(CUcontext Context) {
  if (!isLive(Context))
    return CUDA_ERROR_INVALID_CONTEXT;
  if (CUcontext Implied = currentContext();
      Implied && (Stack.empty() || Stack.back() != Implied))
    cuCtxSetCurrent(Implied);
  Stack.push_back(Context);
  return syncRuntimeDevice();
}

CUresult cuCtxPopCurrent(CUcontext *Popped) {
  CUcontext Current = currentContext();
  if (!Current)
    return CUDA_ERROR_INVALID_CONTEXT;
  store(Popped, Current);
  return cuCtxSetCurrent(nullptr);
}

CUresult cuCtxSetCurrent(CUcontext Context) {
  if (Context && !isLive(Context))
    return CUDA_ERROR_INVALID_CONTEXT;
  if (!Stack.empty())
    Stack.pop_back();
  if (Context)
    Stack.push_back(Context);
  return syncRuntimeDevice();
}

CUresult cuCtxGetCurrent(CUcontext *Context) {
  return asDriver([&] { return store(Context, currentContext()); });
}

// cuda.h declares only one version of cuCtxCreate. The ignored parameters
// choose how the host waits, and which multiprocessors to use.
WARPHEAT_DRIVER_EXPORT CUresult
createContext2(CUcontext *NewContext, unsigned Flags,
               CUdevice Ordinal) asm("cuCtxCreate_v2");
WARPHEAT_DRIVER_EXPORT CUresult
createContext3(CUcontext *NewContext, void *Affinity, int Count, unsigned Flags,
               CUdevice Ordinal) asm("cuCtxCreate_v3");
WARPHEAT_DRIVER_EXPORT CUresult
createContext4(CUcontext *NewContext, void *Settings, unsigned Flags,
               CUdevice Ordinal) asm("cuCtxCreate_v4");

CUresult createContext2(CUcontext *NewContext, unsigned /*Flags*/,
                        CUdevice Ordinal) {
  const CUresult Failure = withDevice(Ordinal, [&] {
    const auto Lock = lockRuntime();
    return NewContext ? store(NewContext, &Contexts.emplace_back(CUctx_st{
                                              Ordinal, false, 1, NextId++}))
                      : cudaErrorInvalidValue;
  });
  return Failure ? Failure : cuCtxPushCurrent(*NewContext);
}

CUresult createContext3(CUcontext *NewContext, void * /*Affinities*/,
                        int /*Count*/, unsigned Flags, CUdevice Ordinal) {
  return createContext2(NewContext, Flags, Ordinal);
}

CUresult createContext4(CUcontext *NewContext, void * /*Parameters*/,
                        unsigned Flags, CUdevice Ordinal) {
  return createContext2(NewContext, Flags, Ordinal);
}

CUresult cuCtxDestroy(CUcontext Context) {
  const auto Lock = lockRuntime();
  if (!isLive(Context) || Context->IsPrimary)
    return CUDA_ERROR_INVALID_CONTEXT;
  if (currentContext() == Context)
    cuCtxSetCurrent(nullptr);
  Context->Users = 0;
  return endContext(Context);
}

WARPHEAT_DRIVER_EXPORT CUresult cuCtxGetDevice_v2(CUdevice *Ordinal,
                                                  CUcontext Context) {
  return withContext(Context, [&] { return cudaGetDevice(Ordinal); });
}

CUresult cuCtxGetDevice(CUdevice *Ordinal) {
  return cuCtxGetDevice_v2(Ordinal, nullptr);
}

CUresult cuCtxGetId(CUcontext Context, unsigned long long *Id) {
  CUcontext Target = Context ? Context : currentContext();
  return withContext(Context, [&] {
    return onDevice([&](Device &Dev) {
      return store(Id, Target->Id + (Target->IsPrimary ? Dev.Resets << 32 : 0));
    });
  });
}

CUresult cuCtxEnablePeerAccess(CUcontext Peer, unsigned Flags) {
  if (!isLive(Peer))
    return CUDA_ERROR_INVALID_CONTEXT;
  return inContext(
      [&] { return cudaDeviceEnablePeerAccess(Peer->Ordinal, Flags); });
}

CUresult cuCtxGetLimit(size_t *Value, CUlimit Limit) {
  return inContext(
      [&] { return cudaDeviceGetLimit(Value, static_cast<cudaLimit>(Limit)); });
}

CUresult cuCtxSetLimit(CUlimit Limit, size_t Value) {
  return inContext(
      [&] { return cudaDeviceSetLimit(static_cast<cudaLimit>(Limit), Value); });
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
