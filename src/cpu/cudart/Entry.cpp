// Finds the function for a call that the program makes. The program jumps to it
// with its own arguments, of which the function may take only the first few.

#include "abi/CpuHipCalls.h"
#include "cpu/cudart/Graphs.h"
#include "cpu/hip/Hip.h"
#include "cpu/run/Stop.h"
#include "support/Messages.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/DebugInfo/Symbolize/Symbolize.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>
#include <link.h>

using namespace llvm;
using namespace warpheat;
using namespace warpheat::cpu;

/// They can change only how fast a program runs.
static constexpr StringLiteral Hints[] = {"cudaCtxResetPersistingL2Cache",
                                          "cudaDeviceSetSharedMemConfig",
                                          "cudaFuncSetCacheConfig",
                                          "cudaFuncSetSharedMemConfig",
                                          "cudaGraphUpload",
                                          "cudaMemAdvise",
                                          "cudaMemPoolSetAttribute",
                                          "cudaMemPoolTrimTo",
                                          "cudaMemPrefetchAsync",
                                          "cudaProfilerStart",
                                          "cudaProfilerStop",
                                          "cudaStreamAttachMemAsync",
                                          "cudaStreamSetAttribute"};

static thread_local const char *Called;

/// "file:line: " for the call that returns to \p Address, past CUDA's wrappers.
static std::string callSite(const void *Address) {
  Dl_info Unused = {};
  link_map *Library = nullptr;
  if (!dladdr1(Address, &Unused, reinterpret_cast<void **>(&Library),
               RTLD_DL_LINKMAP))
    return "";
  const std::string Path =
      *Library->l_name ? Library->l_name : "/proc/self/exe";
  const DIInliningInfo Frames =
      expectedToOptional(symbolize::LLVMSymbolizer().symbolizeInlinedCode(
                             Path, {reinterpret_cast<uintptr_t>(Address) -
                                    Library->l_addr - 1}))
          .value_or(DIInliningInfo());
  for (unsigned I = 0; I < Frames.getNumberOfFrames(); ++I)
    if (const DILineInfo &At = Frames.getFrame(I);
        At.Line != 0 && !is_contained({"cuda_runtime.h", "hip_runtime_api.h"},
                                      sys::path::filename(At.FileName)))
      return formatv("{0}:{1}: ", At.FileName, At.Line);
  return "";
}

static cudaError_t failUnsupported() {
  static StringSet<> Said;
  const auto Held = lockRuntime();
  if (Said.insert(Called).second)
    say("{0}the CPU device does not support {1}",
        callSite(__builtin_return_address(0)), Called);
  return record(cudaErrorNotSupported);
}

/// Each library has error codes of its own.
static void stopForLibrary() {
  stop(callSite(__builtin_return_address(0)) +
       "the CPU device does not support the library of " + Called);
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

template <typename Function> static void *address(Function *Of) {
  return reinterpret_cast<void *>(Of);
}

/// Null if there is none. Outside a capture, one stream is like another, and it
/// is the last argument of an Async form.
static void *findCudaCall(void *Own, StringRef Plain) {
  if (is_contained(Hints, Plain.split("_v2").first))
    return address(checkContext);
  if (Plain.ends_with("Async") && !isAnyCapturing())
    Plain.consume_back("Async");
  if (Plain == "cudaGraphInstantiate")
    return address(cudaGraphInstantiateWithFlags);
  if (Plain == "cudaThreadSynchronize")
    return address(cudaDeviceSynchronize);
  if (Plain == "cudaThreadExit")
    return address(cudaDeviceReset);
  if (Plain == "__cudaRegisterFatBinaryEnd" ||
      Plain == "__cudaUnregisterFatBinary")
    return address(doNothing);
  // The rest of the program's driver calls would go to NVIDIA's driver.
  if (Plain.starts_with("cu") && !Plain.starts_with("cuda"))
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
    return dlopen(Library, RTLD_LAZY | RTLD_NOLOAD);
  }();
  for (const StringRef Suffix : {"_ptsz", "_ptds", "_spt"})
    Plain.consume_back(Suffix);
  if (void *Found = (IsHip ? findHipCall : findCudaCall)(Own, Plain))
    return Found;
  Called = Name;
  // The runtimes' names go on with a capital, and their libraries' do not.
  const StringRef Rest = Plain.ltrim('_').drop_front(IsHip ? 3 : 0);
  const bool IsOwn = IsHip ? isUpper(Rest.front()) : Rest.starts_with("cuda");
  return IsOwn ? address(failUnsupported) : address(stopForLibrary);
}
