// The few driver functions that Warpheat's runtime asks for.

#include "cpu/cudart/Allocations.h"
#include "cpu/cudart/Graphs.h"
#include "cpu/cudart/Registry.h"
#include "support/Messages.h"

#include "llvm/ADT/StringSwitch.h"

#include <cuda.h>

using namespace llvm;
using namespace warpheat;
using namespace warpheat::cpu;

static bool answer(CUpointer_attribute Attribute, const Allocation &Holder,
                   void *To) {
  switch (Attribute) {
  case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    *static_cast<void **>(To) = Holder.Bytes.data();
    return true;
  case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    *static_cast<size_t *>(To) = Holder.Bytes.size();
    return true;
  case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
    *static_cast<unsigned *>(To) = Holder.Kind == MemoryKind::Device;
    return true;
  case CU_POINTER_ATTRIBUTE_IS_MANAGED:
    *static_cast<unsigned *>(To) = Holder.Kind == MemoryKind::Managed;
    return true;
  case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
    *static_cast<void **>(To) = nullptr;
    return true;
  default:
    return false;
  }
}

static CUresult getPointerAttributes(unsigned Count,
                                     const CUpointer_attribute *Attributes,
                                     void **Answers, const void *Address) {
  const auto Held = lockRuntime();
  const Allocation *Holder = findAllocation(Address);
  const Allocation None = {{}, MemoryKind::Registered, 0};
  for (unsigned I = 0; I < Count; ++I)
    if (!answer(Attributes[I], Holder ? *Holder : None, Answers[I]))
      return CUDA_ERROR_NOT_SUPPORTED;
  return CUDA_SUCCESS;
}

/// A kernel's handle in the driver is its stub.
cudaError_t cudaGetFuncBySymbol(cudaFunction_t *Function, const void *Stub) {
  return record(
      give(Function, static_cast<cudaFunction_t>(const_cast<void *>(Stub))));
}

static CUresult getModule(const void **Module, const void *Stub) {
  const auto Held = lockRuntime();
  *Module = moduleOf(Stub);
  return *Module ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

/// Makes a call of the runtime on the driver's behalf. The driver's errors are
/// not the runtime's to remember, and most have the same numbers.
static CUresult asDriver(function_ref<cudaError_t()> Call) {
  const cudaError_t Earlier = cudaGetLastError();
  const cudaError_t Failure = Call();
  cudaGetLastError();
  record(Earlier);
  return static_cast<CUresult>(Failure);
}

static CUresult getContextId(void * /*Context*/, uint64_t *Id) {
  return asDriver([&] {
    return onDevice([&](Device &Current) {
      return give(Id, (Current.Resets * numDevices()) + Current.Number);
    });
  });
}

static CUresult getDevice(int *Number) {
  return asDriver([&] { return cudaGetDevice(Number); });
}

static CUresult isCapturing(cudaStream_t Stream, int *Status) {
  *Status = captureOf(Stream) != nullptr;
  return CUDA_SUCCESS;
}

static CUresult getFunction(const void **Stub, void *Module, const char *Name) {
  return asDriver([&] {
    return onDevice([&](Device &Current) {
      *Stub = addKernelOf(Current, Module, Name);
      return *Stub ? cudaSuccess : cudaErrorSymbolNotFound;
    });
  });
}

static CUresult getAttribute(int *Value, CUfunction_attribute Which,
                             const void *Stub) {
  cudaFuncAttributes All = {};
  if (const CUresult Failure =
          asDriver([&] { return cudaFuncGetAttributes(&All, Stub); }))
    return Failure;
  switch (Which) {
  case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    *Value = All.maxThreadsPerBlock;
    return CUDA_SUCCESS;
  case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
    *Value = All.maxDynamicSharedSizeBytes;
    return CUDA_SUCCESS;
  case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
    *Value = All.preferredShmemCarveout;
    return CUDA_SUCCESS;
  case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
    *Value = All.requiredClusterWidth;
    return CUDA_SUCCESS;
  default:
    return CUDA_ERROR_NOT_SUPPORTED;
  }
}

static CUresult getOccupancy(int *Blocks, const void *Stub, int Threads,
                             size_t SharedBytes) {
  return asDriver([&] {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(Blocks, Stub, Threads,
                                                         SharedBytes);
  });
}

/// Stands in for CUPTI, in tests of rehearsals.
static void visitAllocations(void (*Visit)(void *Context, char *Start,
                                           size_t Size, bool IsOnDevice),
                             void *Context) {
  const auto Held = lockRuntime();
  forEachAllocation([&](const Allocation &Each) {
    Visit(Context, Each.Bytes.data(), Each.Bytes.size(),
          is_contained({MemoryKind::Device, MemoryKind::Variable}, Each.Kind));
  });
}

static CUresult setAttribute(const void *Stub, cudaFuncAttribute Which,
                             int Value) {
  return asDriver([&] { return cudaFuncSetAttribute(Stub, Which, Value); });
}

static CUresult setCacheConfig() { return CUDA_SUCCESS; }

static CUresult launch(const void *Stub, unsigned GridX, unsigned GridY,
                       unsigned GridZ, unsigned BlockX, unsigned BlockY,
                       unsigned BlockZ, unsigned SharedBytes,
                       cudaStream_t Stream, void **Arguments) {
  return asDriver([&] {
    return cudaLaunchKernel(Stub, {GridX, GridY, GridZ},
                            {BlockX, BlockY, BlockZ}, Arguments, SharedBytes,
                            Stream);
  });
}

/// A variant's attributes only say when and where its blocks run.
static CUresult launchWithAttributes(const CUlaunchConfig *Config,
                                     const void *Stub, void **Arguments) {
  return launch(Stub, Config->gridDimX, Config->gridDimY, Config->gridDimZ,
                Config->blockDimX, Config->blockDimY, Config->blockDimZ,
                Config->sharedMemBytes, Config->hStream, Arguments);
}

void *__warpheat_cpu_driver(const char *Name) {
  auto Is = [](auto *Function) { return reinterpret_cast<void *>(Function); };
  return StringSwitch<void *>(Name)
      .Case("cuCtxGetDevice", Is(getDevice))
      .Case("cuCtxGetId", Is(getContextId))
      .Case("cuFuncGetAttribute", Is(getAttribute))
      .Case("cuFuncGetModule", Is(getModule))
      .Case("cuFuncSetAttribute", Is(setAttribute))
      .Case("cuFuncSetCacheConfig", Is(setCacheConfig))
      .Case("cuLaunchKernel", Is(launch))
      .Case("cuLaunchKernelEx", Is(launchWithAttributes))
      .Case("cuModuleGetFunction", Is(getFunction))
      .Case("cuOccupancyMaxActiveBlocksPerMultiprocessor", Is(getOccupancy))
      .Case("cuPointerGetAttributes", Is(getPointerAttributes))
      .Case("cuStreamIsCapturing", Is(isCapturing))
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
