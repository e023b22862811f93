// Allocates and frees memory, and answers questions about addresses.

#include "cpu/cudart/Allocations.h"
#include "cpu/driver/Api.h"

using namespace llvm;
using namespace warpheat::cpu;

/// Unlike the runtime, the driver rejects an allocation of zero bytes.
static CUresult allocateWith(function_ref<cudaError_t(void **)> Allocate,
                             CUdeviceptr *Address, size_t Size) {
  return inContext([&] {
    if (!Address || Size == 0)
      return cudaErrorInvalidValue;
    void *Start = nullptr;
    const cudaError_t Failure = Allocate(&Start);
    return Failure ? Failure : store(Address, asAddress(Start));
  });
}

CUresult cuMemAlloc(CUdeviceptr *Address, size_t Size) {
  return allocateWith([&](void **Start) { return cudaMalloc(Start, Size); },
                      Address, Size);
}

CUresult cuMemAllocManaged(CUdeviceptr *Address, size_t Size, unsigned Flags) {
  return allocateWith(
      [&](void **Start) { return cudaMallocManaged(Start, Size, Flags); },
      Address, Size);
}

CUresult cuMemFree(CUdeviceptr Address) {
  return asDriver([&] { return cudaFree(asPointer(Address)); });
}

CUresult cuMemAllocHost(void **Start, size_t Size) {
  return inContext([&] { return cudaMallocHost(Start, Size); });
}

CUresult cuMemHostAlloc(void **Start, size_t Size, unsigned /*Flags*/) {
  return cuMemAllocHost(Start, Size);
}

CUresult cuMemHostRegister(void *Start, size_t Size, unsigned Flags) {
  return inContext([&] { return cudaHostRegister(Start, Size, Flags); });
}

CUresult cuMemHostUnregister(void *Start) {
  return inContext([&] { return cudaHostUnregister(Start); });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *Mapped, void *Address,
                                   unsigned Flags) {
  return inContext([&] {
    return cudaHostGetDevicePointer(reinterpret_cast<void **>(Mapped), Address,
                                    Flags);
  });
}

CUresult cuMemAllocPitch(CUdeviceptr *Address, size_t *Pitch, size_t Width,
                         size_t Height, unsigned /*ElementBytes*/) {
  return allocateWith(
      [&](void **Start) {
        return cudaMallocPitch(Start, Pitch, Width, Height);
      },
      Address, std::min(Width, Height));
}

CUresult cuMemAllocAsync(CUdeviceptr *Address, size_t Size, CUstream Stream) {
  return inContext([&] {
    return cudaMallocAsync(reinterpret_cast<void **>(Address), Size, Stream);
  });
}

CUresult cuMemFreeAsync(CUdeviceptr Address, CUstream Stream) {
  return inContext([&] { return cudaFreeAsync(asPointer(Address), Stream); });
}

CUresult cuMemFreeHost(void *Start) {
  return asDriver([&] { return cudaFreeHost(Start); });
}

CUresult cuMemGetInfo(size_t *Free, size_t *Total) {
  return inContext([&] { return cudaMemGetInfo(Free, Total); });
}

CUresult cuMemGetAddressRange(CUdeviceptr *Start, size_t *Size,
                              CUdeviceptr Address) {
  return inContext([&] {
    const auto Lock = lockRuntime();
    const Allocation *Alloc = findAllocation(asPointer(Address));
    if (!Alloc)
      return cudaErrorSymbolNotFound;
    store(Start, asAddress(Alloc->Bytes.data()));
    store(Size, Alloc->Bytes.size());
    return cudaSuccess;
  });
}

static bool getPointerAttribute(CUpointer_attribute Attribute,
                                const Allocation &Alloc, void *To) {
  switch (Attribute) {
  case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    *static_cast<void **>(To) = Alloc.Bytes.data();
    return true;
  case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
    *static_cast<int *>(To) = Alloc.Device;
    return true;
  case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    *static_cast<size_t *>(To) = Alloc.Bytes.size();
    return true;
  case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
    *static_cast<unsigned *>(To) = Alloc.Kind == MemoryKind::Device;
    return true;
  case CU_POINTER_ATTRIBUTE_IS_MANAGED:
    *static_cast<unsigned *>(To) = Alloc.Kind == MemoryKind::Managed;
    return true;
  case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
    *static_cast<void **>(To) = nullptr;
    return true;
  default:
    return false;
  }
}

// NOLINTNEXTLINE(readability-non-const-parameter): cuda.h declares it so.
CUresult cuPointerGetAttributes(unsigned Count, CUpointer_attribute *Attributes,
                                void **Values, CUdeviceptr Address) {
  const auto Lock = lockRuntime();
  const Allocation *Alloc = findAllocation(asPointer(Address));
  const Allocation None = {.Kind = MemoryKind::Registered};
  for (unsigned I = 0; I < Count; ++I)
    if (!getPointerAttribute(Attributes[I], Alloc ? *Alloc : None, Values[I]))
      return CUDA_ERROR_NOT_SUPPORTED;
  return CUDA_SUCCESS;
}
