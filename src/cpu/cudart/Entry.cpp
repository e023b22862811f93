// Finds the function for a call that the program makes. The program jumps to it
// with its own arguments, of which the function may take only the first few.

#include "cpu/cudart/Graphs.h"
#include "cpu/run/Stop.h"
#include "support/Messages.h"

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
        At.Line != 0 && sys::path::filename(At.FileName) != "cuda_runtime.h")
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
static void warnOfRealRuntime() {
  Dl_info First = {};
  if (dladdr(dlsym(dlopen(nullptr, RTLD_LAZY), "cudaMalloc"), &First) &&
      sys::path::filename(First.dli_fname).starts_with("libcudart"))
    say("{0} comes before the CPU device, so calls from C++ files look for a "
        "GPU; "
        "put cudart after the CUDA libraries on the link line",
        First.dli_fname);
}

static void doNothing() {}

template <typename Function> static void *address(Function *Of) {
  return reinterpret_cast<void *>(Of);
}

void *__warpheat_cpu_entry(const char *Library, const char *Name) {
  static void *Own = [&] {
    warnOfRealRuntime();
    return dlopen(Library, RTLD_LAZY | RTLD_NOLOAD);
  }();
  // Outside a capture, one stream is like another, and it is the last argument
  // of an Async form.
  StringRef Plain = Name;
  for (const StringRef Suffix : {"_ptsz", "_ptds"})
    Plain.consume_back(Suffix);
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
  if (void *Found = dlsym(Own, Plain.str().c_str()))
    return Found;
  Called = Name;
  return Plain.ltrim('_').starts_with("cuda") ? address(failUnsupported)
                                              : address(stopForLibrary);
}
