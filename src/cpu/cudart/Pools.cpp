// Memory pools, and allocating in the order of a stream. Work is done when it
// is queued, so memory is allocated and released at once. A pool keeps nothing
// in reserve, and only counts what it has given out.

#include "cpu/cudart/Allocations.h"
#include "cpu/cudart/GraphNodes.h"
#include "cpu/cudart/Graphs.h"
#include "cpu/cudart/Sharing.h"

using namespace llvm;
using namespace warpheat::cpu;

// NOLINTNEXTLINE(readability-identifier-naming): CUDA's handle points to this.
struct CUmemPoolHandle_st {
  int Device = 0;
  MemoryKind Kind = MemoryKind::Device;
  /// Zero stands for no limit.
  uint64_t MaxBytes = 0;
  std::shared_ptr<Usage> Used = std::make_shared<Usage>();
  /// These are only remembered, since they would change nothing here.
  uint64_t ReleaseThreshold = 0;
  std::map<cudaMemPoolAttr, int> ReusePolicies = {
      {cudaMemPoolReuseFollowEventDependencies, 1},
      {cudaMemPoolReuseAllowOpportunistic, 1},
      {cudaMemPoolReuseAllowInternalDependencies, 1}};
  std::map<int, cudaMemAccessFlags> PeerAccess;
};

using Pool = CUmemPoolHandle_st;

static DenseMap<const Pool *, std::unique_ptr<Pool>> Pools;
/// By device. One that has no current pool uses its default pool.
static std::map<int, Pool *> DefaultPools, CurrentPools;

static Pool *addPool(Pool Described) {
  auto Added = std::make_unique<Pool>(std::move(Described));
  Pool *Handle = Added.get();
  Pools[Handle] = std::move(Added);
  return Handle;
}

static Pool *defaultPool(int Number) {
  Pool *&Found = DefaultPools[Number];
  if (!Found)
    Found = addPool({.Device = Number});
  return Found;
}

static Pool *currentPool(int Number) {
  const auto Found = CurrentPools.find(Number);
  return Found == CurrentPools.end() ? defaultPool(Number) : Found->second;
}

static cudaError_t withPool(Pool *Handle, function_ref<cudaError_t()> Use) {
  return onDevice([&](Device &) {
    return Pools.contains(Handle) ? Use() : cudaErrorInvalidValue;
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *Found, int Number) {
  return forDevice(Number, [&] { return give(Found, defaultPool(Number)); });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *Found, int Number) {
  return forDevice(Number, [&] { return give(Found, currentPool(Number)); });
}

cudaError_t cudaDeviceSetMemPool(int Number, cudaMemPool_t Handle) {
  return forDevice(Number, [&] {
    return Pools.contains(Handle) && Handle->Device == Number
               ? give(&CurrentPools[Number], Handle)
               : cudaErrorInvalidValue;
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *Made,
                              const cudaMemPoolProps *Wanted) {
  return onDevice([&](Device &Current) {
    if (!Made || !Wanted || Wanted->location.type == cudaMemLocationTypeInvalid)
      return cudaErrorInvalidValue;
    if ((Wanted->handleTypes & ~cudaMemHandleTypePosixFileDescriptor) != 0)
      return cudaErrorNotSupported;
    const bool IsOnDevice = Wanted->location.type == cudaMemLocationTypeDevice;
    Pool Described = {
        .Device = IsOnDevice ? Wanted->location.id : Current.Number,
        .Kind = IsOnDevice ? MemoryKind::Device : MemoryKind::Pinned};
#if CUDART_VERSION >= 12020
    Described.MaxBytes = Wanted->maxSize;
#endif
    return checkDevice(Described.Device) ? cudaErrorInvalidValue
                                         : give(Made, addPool(Described));
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t Handle) {
  return withPool(Handle, [&] {
    if (Handle == defaultPool(Handle->Device))
      return cudaErrorInvalidValue;
    std::erase_if(CurrentPools,
                  [&](auto &Entry) { return Entry.second == Handle; });
    Pools.erase(Handle);
    return cudaSuccess;
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t Handle,
                                    cudaMemPoolAttr Wanted, void *Value) {
  return withPool(Handle, [&] {
    auto *Bytes = static_cast<uint64_t *>(Value);
    switch (Wanted) {
    case cudaMemPoolAttrReleaseThreshold:
      return give(Bytes, Handle->ReleaseThreshold);
    case cudaMemPoolAttrReservedMemCurrent:
    case cudaMemPoolAttrUsedMemCurrent:
      return give(Bytes, Handle->Used->Bytes);
    case cudaMemPoolAttrReservedMemHigh:
    case cudaMemPoolAttrUsedMemHigh:
      return give(Bytes, Handle->Used->MostBytes);
    default:
      return Handle->ReusePolicies.contains(Wanted)
                 ? give(static_cast<int *>(Value),
                        Handle->ReusePolicies[Wanted])
                 : cudaErrorInvalidValue;
    }
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t Handle,
                                    cudaMemPoolAttr Wanted, void *Value) {
  return withPool(Handle, [&] {
    if (!Value)
      return cudaErrorInvalidValue;
    if (Handle->ReusePolicies.contains(Wanted))
      return give(&Handle->ReusePolicies[Wanted], *static_cast<int *>(Value));
    const auto *Bytes = static_cast<const uint64_t *>(Value);
    if (Wanted == cudaMemPoolAttrReleaseThreshold)
      return give(&Handle->ReleaseThreshold, *Bytes);
    const bool IsHighMark = Wanted == cudaMemPoolAttrReservedMemHigh ||
                            Wanted == cudaMemPoolAttrUsedMemHigh;
    return IsHighMark && *Bytes == 0
               ? give(&Handle->Used->MostBytes, Handle->Used->Bytes)
               : cudaErrorInvalidValue;
  });
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t Handle,
                                 const cudaMemAccessDesc *Grants,
                                 size_t Count) {
  return withPool(Handle, [&] {
    if (!Grants && Count != 0)
      return cudaErrorInvalidValue;
    for (const cudaMemAccessDesc &Grant : ArrayRef(Grants, Count)) {
      if (const cudaError_t Missing = checkDevice(Grant.location.id))
        return Missing;
      Handle->PeerAccess[Grant.location.id] = Grant.flags;
    }
    return cudaSuccess;
  });
}

cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags *Flags,
                                 cudaMemPool_t Handle, cudaMemLocation *From) {
  return withPool(Handle, [&] {
    if (!From)
      return cudaErrorInvalidValue;
    return give(Flags, From->id == Handle->Device
                           ? cudaMemAccessFlagsProtReadWrite
                           : Handle->PeerAccess[From->id]);
  });
}

/// Each allocation is shared by itself, so the pool's file stands for nothing.
cudaError_t cudaMemPoolExportToShareableHandle(void *File, cudaMemPool_t Handle,
                                               cudaMemAllocationHandleType Type,
                                               unsigned /*Flags*/) {
  return withPool(Handle, [&] {
    return File && Type == cudaMemHandleTypePosixFileDescriptor
               ? give(static_cast<int *>(File), makeMemoryFile(0))
               : cudaErrorInvalidValue;
  });
}

cudaError_t
cudaMemPoolImportFromShareableHandle(cudaMemPool_t *Made, void * /*File*/,
                                     cudaMemAllocationHandleType Type,
                                     unsigned /*Flags*/) {
  return onDevice([&](Device &Current) {
    return Made && Type == cudaMemHandleTypePosixFileDescriptor
               ? give(Made, addPool({.Device = Current.Number}))
               : cudaErrorInvalidValue;
  });
}

cudaError_t cudaMemPoolExportPointer(cudaMemPoolPtrExportData *Shared,
                                     void *Start) {
  return onDevice([&](Device &) {
    Allocation *Holder = findAllocation(Start);
    return Shared && Holder && Holder->Pool
               ? shareMemory(*Holder, reinterpret_cast<char *>(Shared))
               : cudaErrorInvalidValue;
  });
}

cudaError_t cudaMemPoolImportPointer(void **Start, cudaMemPool_t Handle,
                                     cudaMemPoolPtrExportData *Shared) {
  return withPool(Handle, [&] {
    return Shared ? openSharedMemory(Start, reinterpret_cast<char *>(Shared),
                                     Handle->Device)
                  : cudaErrorInvalidValue;
  });
}

static cudaError_t captureAllocation(void **Start, size_t Size, int Number,
                                     cudaStream_t Stream) {
  cudaMemAllocNodeParams Wanted = {
      .poolProps = {.allocType = cudaMemAllocationTypePinned,
                    .location = {cudaMemLocationTypeDevice, Number}},
      .bytesize = Size};
  CUgraphNode_st Node;
  if (const cudaError_t Refused = describeAllocation(Node, &Wanted))
    return Refused;
  *Start = Wanted.dptr;
  return enqueueNode(Stream, Node);
}

cudaError_t cudaMallocFromPoolAsync(void **Start, size_t Size,
                                    cudaMemPool_t Handle, cudaStream_t Stream) {
  return withPool(Handle, [&] {
    if (!Start || Size == 0)
      return give(Start, nullptr);
    if (captureOf(Stream))
      return captureAllocation(Start, Size, Handle->Device, Stream);
    const bool Fits =
        Handle->MaxBytes == 0 || Size <= Handle->MaxBytes - Handle->Used->Bytes;
    *Start = Fits ? allocate(Size, Handle->Kind, Handle->Device) : nullptr;
    if (!*Start)
      return cudaErrorMemoryAllocation;
    findAllocation(*Start)->Pool = Handle->Used;
    Handle->Used->add(Size);
    return cudaSuccess;
  });
}

cudaError_t cudaMallocAsync(void **Start, size_t Size, cudaStream_t Stream) {
  return onDevice([&](Device &Current) {
    return cudaMallocFromPoolAsync(Start, Size, currentPool(Current.Number),
                                   Stream);
  });
}

cudaError_t cudaFreeAsync(void *Start, cudaStream_t Stream) {
  return onDevice([&](Device &) {
    if (Start && captureOf(Stream)) {
      CUgraphNode_st Node;
      const cudaError_t Refused = describeFree(Node, Start);
      return Refused ? Refused : enqueueNode(Stream, Node);
    }
    const Allocation *Holder = findAllocation(Start);
    return Holder && Holder->Pool ? invalidUnless(release(Start, Holder->Kind))
                                  : cudaFree(Start);
  });
}
