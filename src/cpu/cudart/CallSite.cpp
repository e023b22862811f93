#include "cpu/cudart/CallSite.h"

#include "cpu/run/Stop.h"

#include "llvm/DebugInfo/Symbolize/Symbolize.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>
#include <link.h>

using namespace llvm;

namespace warpheat::cpu {

std::string callSite(const void *Address) {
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
    if (const DILineInfo &Frame = Frames.getFrame(I);
        Frame.Line != 0 &&
        !is_contained({"cuda_runtime.h", "hip_runtime_api.h"},
                      sys::path::filename(Frame.FileName)))
      return formatv("{0}:{1}: ", Frame.FileName, Frame.Line);
  return "";
}

void stopForLibraryCall(const char *Name, const void *Address) {
  stop(callSite(Address) + "the CPU device does not support " + Name +
       ", since that library runs only on a GPU");
}

} // namespace warpheat::cpu
