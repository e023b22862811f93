// The few driver functions that Warpheat's runtime asks for in a program that
// uses cudart. That runtime treats the others as missing from an older driver.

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
      store(Function, static_cast<cudaFunction_t>(const_cast<void *>(Stub))));
}

/// Stands in for CUPTI, in tests of rehearsals.
static void visitAllocations(void (*Visit)(void *Context, char *Start,
                                           size_t Size, bool IsOnDevice),
                             void *Context) {
  const auto Lock = lockRuntime();
  forEachAllocation([&](const Allocation &Alloc) {
    Visit(Context, Alloc.Bytes.data(), Alloc.Bytes.size(),
          is_contained(
              {MemoryKind::Device, MemoryKind::Variable, MemoryKind::Mapped},
              Alloc.Kind));
  });
}

void *__warpheat_cpu_driver(const char *Name) {
  auto AddressOf = [](auto *Function) {
    return reinterpret_cast<void *>(Function);
  };
  return StringSwitch<void *>(Name)
      .Case("cuCtxGetDevice", AddressOf(cuCtxGetDevice))
      .Case("cuCtxGetId", AddressOf(cuCtxGetId))
      .Case("cuFuncGetAttribute", AddressOf(cuFuncGetAttribute))
      .Case("cuFuncGetModule", AddressOf(cuFuncGetModule))
      .Case("cuFuncSetAttribute", AddressOf(cuFuncSetAttribute))
      .Case("cuFuncSetCacheConfig", AddressOf(cuFuncSetCacheConfig))
      .Case("cuLaunchKernel", AddressOf(cuLaunchKernel))
      .Case("cuLaunchKernelEx", AddressOf(cuLaunchKernelEx))
      .Case("cuModuleGetFunction", AddressOf(cuModuleGetFunction))
      .Case("cuModuleGetGlobal_v2", AddressOf(cuModuleGetGlobal))
      .Case("cuOccupancyMaxActiveBlocksPerMultiprocessor",
            AddressOf(cuOccupancyMaxActiveBlocksPerMultiprocessor))
      .Case("cuPointerGetAttributes", AddressOf(cuPointerGetAttributes))
      .Case("cuStreamIsCapturing", AddressOf(cuStreamIsCapturing))
      .Case("cuStreamQuery", AddressOf(cuStreamQuery))
      .Case("warpheatReadCounts", AddressOf(warpheatReadCounts))
      .Case("warpheatVisitAllocations", AddressOf(visitAllocations))
      .Default(nullptr);
}

/// Declared under another name, since CUDA's declaration differs between
/// versions.
extern "C" __attribute__((visibility("default"))) cudaError_t
getDriverEntryPoint(const char *Name,
                    void **Function) asm("cudaGetDriverEntryPoint");

cudaError_t getDriverEntryPoint(const char *Name, void **Function) {
  if (void *Address = __warpheat_cpu_driver(Name))
    return store(Function, Address);
  say("the CPU device does not support the driver's {0}", Name);
  return record(cudaErrorNotSupported);
}
