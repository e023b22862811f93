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

/// They can change only how fast a program runs.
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

static thread_local const char *Called;

static cudaError_t failUnsupported() {
  static StringSet<> Said;
  const auto Held = lockRuntime();
  if (Said.insert(Called).second)
    say("{0}the CPU device does not support {1}",
        callSite(__builtin_return_address(0)), Called);
  return record(cudaErrorNotSupported);
}

static void stopForLibrary() {
  stopForLibraryCall(Called, __builtin_return_address(0));
}

/// Calls from files without device code go to the first library that has them.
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

/// Null if there is none. Outside a capture, one stream is like another, and it
/// is the last argument of an Async form.
static void *findCudaCall(void *Own, StringRef Plain) {
  if (is_contained(Hints, Plain.split("_v2").first))
    return addressOf(checkContext);
  if (Plain.ends_with("Async") && !dlsym(Own, Plain.str().c_str()) &&
      !isAnyCapturing())
    Plain.consume_back("Async");
  if (Plain == "cudaGraphInstantiate")
    return addressOf(cudaGraphInstantiateWithFlags);
  if (Plain == "cudaThreadSynchronize")
    return addressOf(cudaDeviceSynchronize);
  if (Plain == "cudaThreadExit")
    return addressOf(cudaDeviceReset);
  if (Plain == "__cudaRegisterFatBinaryEnd" ||
      Plain == "__cudaUnregisterFatBinary")
    return addressOf(doNothing);
  // The rest of the program's driver calls must not go to NVIDIA's driver.
  if (Plain.starts_with("cu") && !Plain.starts_with("cuda") &&
      !(Plain == "cuInit" && linksCpuDriver()))
    return nullptr;
  return dlsym(Own, Plain.str().c_str());
}

static void *findHipCall(void *Own, StringRef Plain) {
  static const StringSet<> Known(from_range,
                                 split(warpheat::abi::CpuHipCalls, ' '));
  if (!Known.contains(Plain))
    return nullptr;
  if (void *Found = hip::findOwnCall(Plain))
    return Found;
  const auto [Before, After] = Plain.split("hip");
  return findCudaCall(Own, (Before + "cuda" + After).str());
}

void *__warpheat_cpu_entry(const char *Library, const char *Name) {
  StringRef Plain = Name;
  const bool IsHip = Plain.ltrim('_').starts_with("hip");
  static void *Own = [&] {
    warnOfRealRuntime(IsHip);
    noteRuntimeCall();
    return dlopen(Library, RTLD_LAZY | RTLD_NOLOAD);
  }();
  for (const StringRef Suffix : {"_ptsz", "_ptds", "_spt"})
    Plain.consume_back(Suffix);
  if (void *Found = (IsHip ? findHipCall : findCudaCall)(Own, Plain))
    return Found;
  for (const auto Find : {findNvmlCall, findTransferCall, findHandleCall})
    if (void *Found = Find(Name))
      return Found;
  Called = Name;
  // The runtimes' names go on with a capital, and their libraries' do not.
  const StringRef Rest = Plain.ltrim('_').drop_front(IsHip ? 3 : 0);
  const bool IsOwn = IsHip ? isUpper(Rest.front()) : Rest.starts_with("cuda");
  return IsOwn ? addressOf(failUnsupported) : addressOf(stopForLibrary);
}
