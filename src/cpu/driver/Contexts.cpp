// Contexts. Each owns its modules, but those of one device share its memory,
// its streams and its errors. The device is reset when the last of them ends.

#include "cpu/driver/Modules.h"

#include <list>

using namespace llvm;
using namespace warpheat::cpu;

// NOLINTNEXTLINE(readability-identifier-naming): CUDA's handle points to it.
struct CUctx_st {
  CUdevice Number = 0;
  bool IsPrimary = false;
  /// A context that the program created has one user, until it is destroyed.
  unsigned Users = 0;
  /// A reset keeps a primary context's handle, and changes this.
  uint64_t Id = 0;
};

/// Destroyed contexts stay here, since other threads may still name them.
static std::list<CUctx_st> Contexts;
static uint64_t NextId = 0;
/// The last is the thread's current context.
static thread_local SmallVector<CUcontext> Stack;

static CUcontext primaryOf(CUdevice Number) {
  const auto Held = lockRuntime();
  for (CUctx_st &Context : Contexts)
    if (Context.IsPrimary && Context.Number == Number)
      return &Context;
  return &Contexts.emplace_back(CUctx_st{Number, true, 0, NextId++});
}

static bool isLive(CUcontext Context) {
  const auto Held = lockRuntime();
  return any_of(Contexts, [&](const CUctx_st &Known) {
    return &Known == Context && (Known.IsPrimary || Known.Users != 0);
  });
}

/// Runs \p Call in \p Context, or in the current context if that is null.
static CUresult withContext(CUcontext Context,
                            function_ref<cudaError_t()> Call) {
  if (!Context)
    return inContext(Call);
  return isLive(Context) ? withDevice(Context->Number, Call)
                         : CUDA_ERROR_INVALID_CONTEXT;
}

namespace warpheat::cpu {

/// The runtime makes the primary context of its device current, unless the
/// thread has another context on that device.
CUcontext currentContext() {
  CUcontext Top = Stack.empty() ? nullptr : Stack.back();
  if (!usesRuntime() || (Top && Top->Number == currentDevice()))
    return Top;
  return primaryOf(currentDevice());
}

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
  CUcontext Current = currentContext();
  if (!Current)
    return CUDA_ERROR_INVALID_CONTEXT;
  return isLive(Current) ? asDriver(Call) : CUDA_ERROR_CONTEXT_IS_DESTROYED;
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

static CUresult endContext(CUcontext Context) {
  return withDevice(Context->Number, [&] {
    const auto Held = lockRuntime();
    const bool IsShared = (usesRuntime() && !Context->IsPrimary) ||
                          any_of(Contexts, [&](const CUctx_st &Other) {
                            return &Other != Context &&
                                   Other.Number == Context->Number &&
                                   Other.Users != 0;
                          });
    if (!IsShared)
      resetDevice();
    Context->Id = NextId++;
    return onDevice([&](Device &On) { return unloadModulesOf(On, Context); });
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *Context, CUdevice Number) {
  return withDevice(Number, [&] {
    if (!Context)
      return cudaErrorInvalidValue;
    const auto Held = lockRuntime();
    *Context = primaryOf(Number);
    ++(*Context)->Users;
    return cudaSuccess;
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice Number) {
  return endContext(primaryOf(Number));
}

CUresult cuDevicePrimaryCtxRelease(CUdevice Number) {
  const auto Held = lockRuntime();
  CUcontext Primary = primaryOf(Number);
  if (Primary->Users == 0)
    return CUDA_ERROR_INVALID_CONTEXT;
  // The runtime is one more user.
  return --Primary->Users != 0 || usesRuntime() ? CUDA_SUCCESS
                                                : endContext(Primary);
}

/// Makes the device of the thread's new context its device in the runtime too.
static CUresult followStack() {
  return asDriver(
      [] { return cudaSetDevice(Stack.empty() ? 0 : Stack.back()->Number); });
}

CUresult cuCtxPushCurrent(CUcontext Context) {
  if (!isLive(Context))
    return CUDA_ERROR_INVALID_CONTEXT;
  if (CUcontext Implied = currentContext();
      Implied && (Stack.empty() || Stack.back() != Implied))
    cuCtxSetCurrent(Implied);
  Stack.push_back(Context);
  return followStack();
}

CUresult cuCtxPopCurrent(CUcontext *Popped) {
  CUcontext Current = currentContext();
  if (!Current)
    return CUDA_ERROR_INVALID_CONTEXT;
  give(Popped, Current);
  return cuCtxSetCurrent(nullptr);
}

CUresult cuCtxSetCurrent(CUcontext Context) {
  if (Context && !isLive(Context))
    return CUDA_ERROR_INVALID_CONTEXT;
  if (!Stack.empty())
    Stack.pop_back();
  if (Context)
    Stack.push_back(Context);
  return followStack();
}

CUresult cuCtxGetCurrent(CUcontext *Context) {
  return asDriver([&] { return give(Context, currentContext()); });
}

// cuda.h declares only its own version of cuCtxCreate. Their other parameters
// choose how to wait, and on which multiprocessors to run.
WARPHEAT_DRIVER_EXPORT CUresult createContext2(
    CUcontext *Made, unsigned Flags, CUdevice Number) asm("cuCtxCreate_v2");
WARPHEAT_DRIVER_EXPORT CUresult
createContext3(CUcontext *Made, void *Affinity, int Count, unsigned Flags,
               CUdevice Number) asm("cuCtxCreate_v3");
WARPHEAT_DRIVER_EXPORT CUresult
createContext4(CUcontext *Made, void *Settings, unsigned Flags,
               CUdevice Number) asm("cuCtxCreate_v4");

CUresult createContext2(CUcontext *Made, unsigned /*Flags*/, CUdevice Number) {
  const CUresult Failure = withDevice(Number, [&] {
    const auto Held = lockRuntime();
    return Made ? give(Made, &Contexts.emplace_back(
                                 CUctx_st{Number, false, 1, NextId++}))
                : cudaErrorInvalidValue;
  });
  return Failure ? Failure : cuCtxPushCurrent(*Made);
}

CUresult createContext3(CUcontext *Made, void * /*Affinities*/, int /*Count*/,
                        unsigned Flags, CUdevice Number) {
  return createContext2(Made, Flags, Number);
}

CUresult createContext4(CUcontext *Made, void * /*Parameters*/, unsigned Flags,
                        CUdevice Number) {
  return createContext2(Made, Flags, Number);
}

CUresult cuCtxDestroy(CUcontext Context) {
  const auto Held = lockRuntime();
  if (!isLive(Context) || Context->IsPrimary)
    return CUDA_ERROR_INVALID_CONTEXT;
  if (currentContext() == Context)
    cuCtxSetCurrent(nullptr);
  Context->Users = 0;
  return endContext(Context);
}

WARPHEAT_DRIVER_EXPORT CUresult cuCtxGetDevice_v2(CUdevice *Number,
                                                  CUcontext Context) {
  return withContext(Context, [&] { return cudaGetDevice(Number); });
}

CUresult cuCtxGetDevice(CUdevice *Number) {
  return cuCtxGetDevice_v2(Number, nullptr);
}

CUresult cuCtxGetId(CUcontext Context, unsigned long long *Id) {
  CUcontext Asked = Context ? Context : currentContext();
  return withContext(Context, [&] {
    return onDevice([&](Device &On) {
      return give(Id, Asked->Id + (Asked->IsPrimary ? On.Resets << 32 : 0));
    });
  });
}

CUresult cuCtxEnablePeerAccess(CUcontext Peer, unsigned Flags) {
  if (!isLive(Peer))
    return CUDA_ERROR_INVALID_CONTEXT;
  return inContext(
      [&] { return cudaDeviceEnablePeerAccess(Peer->Number, Flags); });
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
