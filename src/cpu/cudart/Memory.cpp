// Allocating, freeing and asking about memory.

#include "cpu/cudart/Allocations.h"
#include "cpu/cudart/Device.h"
#include "cpu/cudart/GraphMemory.h"
#include "cpu/cudart/Sharing.h"

using namespace llvm;
using namespace warpheat::cpu;

static constexpr size_t PitchAlignment = 512;

static cudaError_t allocateOnDevice(void **Start, size_t Size,
                                    MemoryKind Kind) {
  return onDevice([&](Device &Dev) {
    if (!Start || Size == 0)
      return store(Start, nullptr);
    *Start = allocate(Size, Kind, Dev.Ordinal);
    return *Start ? cudaSuccess : cudaErrorMemoryAllocation;
  });
}

static cudaError_t releaseOnDevice(const void *Start,
                                   ArrayRef<MemoryKind> Kinds) {
  return onDevice(
      [&](Device &) { return invalidUnless(!Start || release(Start, Kinds)); });
}

cudaError_t cudaMalloc(void **Start, size_t Size) {
  return allocateOnDevice(Start, Size, MemoryKind::Device);
}

cudaError_t cudaMallocManaged(void **Start, size_t Size, unsigned /*Flags*/) {
  return allocateOnDevice(Start, Size, MemoryKind::Managed);
}

cudaError_t cudaMallocHost(void **Start, size_t Size) {
  return allocateOnDevice(Start, Size, MemoryKind::Pinned);
}

cudaError_t cudaHostAlloc(void **Start, size_t Size, unsigned /*Flags*/) {
  return cudaMallocHost(Start, Size);
}

cudaError_t cudaMallocPitch(void **Start, size_t *Pitch, size_t Width,
                            size_t Height) {
  if (const cudaError_t Failure = store(Pitch, alignTo(Width, PitchAlignment)))
    return record(Failure);
  return cudaMalloc(Start, SaturatingMultiply(std::max(*Pitch, Width), Height));
}

cudaError_t cudaMalloc3D(cudaPitchedPtr *Box, cudaExtent Size) {
  if (const cudaError_t Failure =
          store(Box, cudaPitchedPtr{nullptr, 0, Size.width, Size.height}))
    return record(Failure);
  return cudaMallocPitch(&Box->ptr, &Box->pitch, Size.width,
                         SaturatingMultiply(Size.height, Size.depth));
}

cudaError_t cudaFree(void *Start) {
  if (const auto Lock = lockRuntime();
      const auto Memory = GraphMemory::at(Start))
    return record(Memory->free());
  // Memory from another process's pool is freed like any other.
  if (const auto Lock = lockRuntime(); closeSharedMemory(Start))
    return cudaSuccess;
  return releaseOnDevice(Start, {MemoryKind::Device, MemoryKind::Managed});
}

cudaError_t cudaFreeHost(void *Start) {
  return releaseOnDevice(Start, MemoryKind::Pinned);
}

cudaError_t cudaHostRegister(void *Start, size_t Size, unsigned /*Flags*/) {
  return onDevice([&](Device &Dev) {
    if (!Start || Size == 0)
      return cudaErrorInvalidValue;
    if (findAllocation(Start))
      return cudaErrorHostMemoryAlreadyRegistered;
    noteAllocation({.Bytes = {static_cast<char *>(Start), Size},
                    .Kind = MemoryKind::Registered,
                    .Device = Dev.Ordinal});
    return cudaSuccess;
  });
}

cudaError_t cudaHostUnregister(void *Start) {
  return onDevice([&](Device &) {
    return release(Start, MemoryKind::Registered)
               ? cudaSuccess
               : cudaErrorHostMemoryNotRegistered;
  });
}

cudaError_t cudaHostGetDevicePointer(void **Mapped, void *Address,
                                     unsigned /*Flags*/) {
  return onDevice([&](Device &) {
    return findAllocation(Address) ? store(Mapped, Address)
                                   : cudaErrorInvalidValue;
  });
}

cudaError_t cudaMemGetInfo(size_t *Free, size_t *Total) {
  return onDevice([&](Device &) {
    store(Free, freeMemory());
    store(Total, totalMemory());
    return cudaSuccess;
  });
}

static cudaMemoryType typeOf(MemoryKind Kind) {
  if (Kind == MemoryKind::Managed)
    return cudaMemoryTypeManaged;
  return Kind == MemoryKind::Pinned || Kind == MemoryKind::Registered
             ? cudaMemoryTypeHost
             : cudaMemoryTypeDevice;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *Attributes,
                                     const void *Address) {
  return onDevice([&](Device &) {
    cudaPointerAttributes Result = {.type = cudaMemoryTypeUnregistered,
                                    .device = cudaInvalidDeviceId,
                                    .hostPointer = const_cast<void *>(Address)};
    if (const Allocation *Alloc = findAllocation(Address)) {
      Result.type = typeOf(Alloc->Kind);
      Result.device = Alloc->Device;
      Result.devicePointer = Result.hostPointer;
      if (Result.type == cudaMemoryTypeDevice)
        Result.hostPointer = nullptr;
    }
    return store(Attributes, Result);
  });
}
