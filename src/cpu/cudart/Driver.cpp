// The few driver functions that Warpheat's runtime asks for.

#include "cpu/cudart/Allocations.h"
#include "cpu/cudart/Graphs.h"
#include "cpu/cudart/Registry.h"
#include "support/Messages.h"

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

static CUresult getContextId(void * /*Context*/, uint64_t *Id) {
  // The driver's errors are not the runtime's to remember.
  const cudaError_t Earlier = cudaGetLastError();
  const cudaError_t Failure =
      onDevice([&](Device &Own) { return give(Id, Own.Resets); });
  cudaGetLastError();
  record(Earlier);
  return Failure ? CUDA_ERROR_INVALID_CONTEXT : CUDA_SUCCESS;
}

static CUresult getDevice(int *Number) {
  return cudaGetDevice(Number) ? CUDA_ERROR_INVALID_CONTEXT : CUDA_SUCCESS;
}

static CUresult isCapturing(cudaStream_t Stream, int *Status) {
  *Status = captureOf(Stream) != nullptr;
  return CUDA_SUCCESS;
}

/// Under another name, since CUDA's declaration differs between versions.
extern "C" __attribute__((visibility("default"))) cudaError_t
getDriverEntryPoint(const char *Name,
                    void **Function) asm("cudaGetDriverEntryPoint");

cudaError_t getDriverEntryPoint(const char *Name, void **Function) {
  if (StringRef(Name) == "cuPointerGetAttributes")
    return give(Function, reinterpret_cast<void *>(getPointerAttributes));
  if (StringRef(Name) == "cuFuncGetModule")
    return give(Function, reinterpret_cast<void *>(getModule));
  if (StringRef(Name) == "cuCtxGetId")
    return give(Function, reinterpret_cast<void *>(getContextId));
  if (StringRef(Name) == "cuCtxGetDevice")
    return give(Function, reinterpret_cast<void *>(getDevice));
  if (StringRef(Name) == "cuStreamIsCapturing")
    return give(Function, reinterpret_cast<void *>(isCapturing));
  say("the CPU device does not support the driver's {0}", Name);
  return record(cudaErrorNotSupported);
}
