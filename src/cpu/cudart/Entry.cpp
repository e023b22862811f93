// Finds the function for a call that the program makes. The program jumps to it
// with its own arguments, of which the function may take only the first few.

#include "abi/CpuHipCalls.h"
#include "cpu/cudart/CallSite.h"
#include "cpu/cudart/Graphs.h"
#include "cpu/hip/Hip.h"
#include "cpu/libraries/Libraries.h"
#include "runtime/System.h"
#include "support/Messages.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>

using namespace llvm;
using namespace warpheat;
using namespace warpheat::cpu;

/// These calls affect only performance, so they are ignored.
static constexpr StringLiteral Hints[] = {"cudaCtxResetPersistingL2Cache",
                                          "cudaDeviceGraphMemTrim",
                                          "cudaDeviceSetSharedMemConfig",
                                          "cudaFuncSetCacheConfig",
                                          "cudaFuncSetSharedMemConfig",
                                          "cudaGraphUpload",
                                          "cudaMemAdvise",
                                          "cudaMemPoolTrimTo",
                                          "cudaMemPrefetchAsync",
                                          "cudaProfilerStart",
                                          "cudaProfilerStop",
                                          "cudaStreamAttachMemAsync",
                                          "cudaStreamSetAttribute"};

static thread_local const char *CalledName;

static cudaError_t failUnsupported() {
  static StringSet<> Reported;
  const auto Lock = lockRuntime();
  if (Reported.insert(CalledName).second)
    say("{0}the CPU device does not support {1}",
        callSite(__builtin_return_address(0)), CalledName);
  return record(cudaErrorNotSupported);
}

static void stopForLibrary() {
  stopForLibraryCall(CalledName, __builtin_return_address(0));
}

/// Warns if the real runtime library comes first in the lookup order. Calls
/// from files without device code go to the first library that defines them.
static void warnOfRealRuntime(bool IsHip) {
  const StringRef Real = IsHip ? "amdhip64" : "cudart";
  Dl_info First = {};
  if (dladdr(
          dlsym(dlopen(nullptr, RTLD_LAZY), IsHip ? "hipMalloc" : "cudaMalloc"),
          &First) &&
      sys::path::filename(First.dli_fname).starts_with(("lib" + Real).str()))
    say("{0} comes before the CPU device, so calls from C++ files look for a "
        "GPU; put {1} after the {2} libraries on the link line",
        First.dli_fname, Real, IsHip ? "HIP" : "CUDA");
}

static void doNothing() {}

static bool linksCpuDriver() {
  return runtime::os::findInLoaded("libcuda.so.1", "warpheatReadCounts");
}

/// Returns the function for a CUDA call, or null. Outside a capture all streams
/// behave alike, so an Async call can use the synchronous function, which
/// ignores the stream in the last argument.
static void *findCudaCall(void *CpuLibrary, StringRef BaseName) {
  if (is_contained(Hints, BaseName.split("_v2").first))
    return addressOf(checkContext);
  if (BaseName.ends_with("Async") &&
      !dlsym(CpuLibrary, BaseName.str().c_str()) && !isAnyCapturing())
    BaseName.consume_back("Async");
  if (BaseName == "cudaGraphInstantiate")
    return addressOf(cudaGraphInstantiateWithFlags);
  if (BaseName == "cudaThreadSynchronize")
    return addressOf(cudaDeviceSynchronize);
  if (BaseName == "cudaThreadExit")
    return addressOf(cudaDeviceReset);
  if (BaseName == "__cudaRegisterFatBinaryEnd" ||
      BaseName == "__cudaUnregisterFatBinary")
    return addressOf(doNothing);
  // The rest of the program's driver calls must not go to NVIDIA's driver.
  if (BaseName.starts_with("cu") && !BaseName.starts_with("cuda") &&
      !(BaseName == "cuInit" && linksCpuDriver()))
    return nullptr;
  return dlsym(CpuLibrary, BaseName.str().c_str());
}

static void *findHipCall(void *CpuLibrary, StringRef BaseName) {
  static const StringSet<> HipCalls(from_range,
                                    split(warpheat::abi::CpuHipCalls, ' '));
  if (!HipCalls.contains(BaseName))
    return nullptr;
  if (void *Callee = hip::findSpecificCall(BaseName))
    return Callee;
  const auto [Before, After] = BaseName.split("hip");
  return findCudaCall(CpuLibrary, (Before + "cuda" + After).str());
}

void *__warpheat_cpu_entry(const char *Library, const char *Name) {
  StringRef BaseName = Name;
  const bool IsHip = BaseName.ltrim('_').starts_with("hip");
  static void *CpuLibrary = [&] {
    warnOfRealRuntime(IsHip);
    noteRuntimeCall();
    return dlopen(Library, RTLD_LAZY | RTLD_NOLOAD);
  }();
  for (const StringRef Suffix : {"_ptsz", "_ptds", "_spt"})
    BaseName.consume_back(Suffix);
  if (void *Callee = (IsHip ? findHipCall : findCudaCall)(CpuLibrary, BaseName))
    return Callee;
  for (const auto Find : {findNvmlCall, findTransferCall, findHandleCall})
    if (void *Callee = Find(Name))
      return Callee;
  CalledName = Name;
  // Tell the runtime's calls from a library's: hipMalloc from hipblasSgemm, and
  // cudaMalloc from cublasSgemm.
  const StringRef Rest = BaseName.ltrim('_').drop_front(IsHip ? 3 : 0);
  const bool IsRuntimeCall =
      IsHip ? isUpper(Rest.front()) : Rest.starts_with("cuda");
  return IsRuntimeCall ? addressOf(failUnsupported) : addressOf(stopForLibrary);
}
