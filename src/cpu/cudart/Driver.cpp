// The few driver functions that Warpheat's runtime asks for in a program that
// uses cudart. It takes the absence of the others for an older driver.

#include "cpu/cudart/Allocations.h"
#include "cpu/driver/Api.h"
#include "support/Messages.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;
using namespace warpheat;
using namespace warpheat::cpu;

/// A kernel's handle in the driver is its stub.
cudaError_t cudaGetFuncBySymbol(cudaFunction_t *Function, const void *Stub) {
  return record(
      give(Function, static_cast<cudaFunction_t>(const_cast<void *>(Stub))));
}

/// Stands in for CUPTI, in tests of rehearsals.
static void visitAllocations(void (*Visit)(void *Context, char *Start,
                                           size_t Size, bool IsOnDevice),
                             void *Context) {
  const auto Held = lockRuntime();
  forEachAllocation([&](const Allocation &Each) {
    Visit(Context, Each.Bytes.data(), Each.Bytes.size(),
          is_contained(
              {MemoryKind::Device, MemoryKind::Variable, MemoryKind::Mapped},
              Each.Kind));
  });
}

void *__warpheat_cpu_driver(const char *Name) {
  auto Is = [](auto *Function) { return reinterpret_cast<void *>(Function); };
  return StringSwitch<void *>(Name)
      .Case("cuCtxGetDevice", Is(cuCtxGetDevice))
      .Case("cuCtxGetId", Is(cuCtxGetId))
      .Case("cuFuncGetAttribute", Is(cuFuncGetAttribute))
      .Case("cuFuncGetModule", Is(cuFuncGetModule))
      .Case("cuFuncSetAttribute", Is(cuFuncSetAttribute))
      .Case("cuFuncSetCacheConfig", Is(cuFuncSetCacheConfig))
      .Case("cuLaunchKernel", Is(cuLaunchKernel))
      .Case("cuLaunchKernelEx", Is(cuLaunchKernelEx))
      .Case("cuModuleGetFunction", Is(cuModuleGetFunction))
      .Case("cuModuleGetGlobal_v2", Is(cuModuleGetGlobal))
      .Case("cuOccupancyMaxActiveBlocksPerMultiprocessor",
            Is(cuOccupancyMaxActiveBlocksPerMultiprocessor))
      .Case("cuPointerGetAttributes", Is(cuPointerGetAttributes))
      .Case("cuStreamIsCapturing", Is(cuStreamIsCapturing))
      .Case("warpheatReadCounts", Is(warpheatReadCounts))
      .Case("warpheatVisitAllocations", Is(visitAllocations))
      .Default(nullptr);
}

/// Under another name, since CUDA's declaration differs between versions.
extern "C" __attribute__((visibility("default"))) cudaError_t
getDriverEntryPoint(const char *Name,
                    void **Function) asm("cudaGetDriverEntryPoint");

cudaError_t getDriverEntryPoint(const char *Name, void **Function) {
  if (void *Found = __warpheat_cpu_driver(Name))
    return give(Function, Found);
  say("the CPU device does not support the driver's {0}", Name);
  return record(cudaErrorNotSupported);
}
