// Memory pools, and stream-ordered allocation. Work is done when it is queued,
// so memory is allocated and released at once. A pool keeps nothing in reserve,
// and only counts the bytes that it has allocated.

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
  /// These settings are only stored, since they would change nothing here.
  uint64_t ReleaseThreshold = 0;
  std::map<cudaMemPoolAttr, int> ReusePolicies = {
      {cudaMemPoolReuseFollowEventDependencies, 1},
      {cudaMemPoolReuseAllowOpportunistic, 1},
      {cudaMemPoolReuseAllowInternalDependencies, 1}};
  std::map<int, cudaMemAccessFlags> PeerAccess;
};

using Pool = CUmemPoolHandle_st;

static DenseMap<const Pool *, std::unique_ptr<Pool>> Pools;
/// Each device's pools, by ordinal. A device with no current pool uses its
/// default pool.
static std::map<int, Pool *> DefaultPools, CurrentPools;

static Pool *addPool(Pool Settings) {
  auto Added = std::make_unique<Pool>(std::move(Settings));
  Pool *Handle = Added.get();
  Pools[Handle] = std::move(Added);
  return Handle;
}

static Pool *defaultPool(int Ordinal) {
  Pool *&Default = DefaultPools[Ordinal];
  if (!Default)
    Default = addPool({.Device = Ordinal});
  return Default;
}

static Pool *currentPool(int Ordinal) {
  const auto Entry = CurrentPools.find(Ordinal);
  return Entry == CurrentPools.end() ? defaultPool(Ordinal) : Entry->second;
}

static cudaError_t withPool(Pool *Handle, function_ref<cudaError_t()> Use) {
  return onDevice([&](Device &) {
    return Pools.contains(Handle) ? Use() : cudaErrorInvalidValue;
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *Result, int Ordinal) {
  return forDevice(Ordinal,
                   [&] { return store(Result, defaultPool(Ordinal)); });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *Result, int Ordinal) {
  return forDevice(Ordinal,
                   [&] { return store(Result, currentPool(Ordinal)); });
}

cudaError_t cudaDeviceSetMemPool(int Ordinal, cudaMemPool_t Handle) {
  return forDevice(Ordinal, [&] {
    return Pools.contains(Handle) && Handle->Device == Ordinal
               ? store(&CurrentPools[Ordinal], Handle)
               : cudaErrorInvalidValue;
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *NewPool,
                              const cudaMemPoolProps *Properties) {
  return onDevice([&](Device &Current) {
    if (!NewPool || !Properties ||
        Properties->location.type == cudaMemLocationTypeInvalid)
      return cudaErrorInvalidValue;
    if ((Properties->handleTypes & ~cudaMemHandleTypePosixFileDescriptor) != 0)
      return cudaErrorNotSupported;
    const bool IsOnDevice =
        Properties->location.type == cudaMemLocationTypeDevice;
    Pool Settings = {
        .Device = IsOnDevice ? Properties->location.id : Current.Ordinal,
        .Kind = IsOnDevice ? MemoryKind::Device : MemoryKind::Pinned};
#if CUDART_VERSION >= 12020
    Settings.MaxBytes = Properties->maxSize;
#endif
    return checkDevice(Settings.Device) ? cudaErrorInvalidValue
                                        : store(NewPool, addPool(Settings));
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
                                    cudaMemPoolAttr Attribute, void *Value) {
  return withPool(Handle, [&] {
    auto *Bytes = static_cast<uint64_t *>(Value);
    switch (Attribute) {
    case cudaMemPoolAttrReleaseThreshold:
      return store(Bytes, Handle->ReleaseThreshold);
    case cudaMemPoolAttrReservedMemCurrent:
    case cudaMemPoolAttrUsedMemCurrent:
      return store(Bytes, Handle->Used->Bytes);
    case cudaMemPoolAttrReservedMemHigh:
    case cudaMemPoolAttrUsedMemHigh:
      return store(Bytes, Handle->Used->PeakBytes);
    default:
      return Handle->ReusePolicies.contains(Attribute)
                 ? store(static_cast<int *>(Value),
                         Handle->ReusePolicies[Attribute])
                 : cudaErrorInvalidValue;
    }
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t Handle,
                                    cudaMemPoolAttr Attribute, void *Value) {
  return withPool(Handle, [&] {
    if (!Value)
      return cudaErrorInvalidValue;
    if (Handle->ReusePolicies.contains(Attribute))
      return store(&Handle->ReusePolicies[Attribute],
                   *static_cast<int *>(Value));
    const auto *Bytes = static_cast<const uint64_t *>(Value);
    if (Attribute == cudaMemPoolAttrReleaseThreshold)
      return store(&Handle->ReleaseThreshold, *Bytes);
    const bool IsWatermark = Attribute == cudaMemPoolAttrReservedMemHigh ||
                             Attribute == cudaMemPoolAttrUsedMemHigh;
    return IsWatermark && *Bytes == 0
               ? store(&Handle->Used->PeakBytes, Handle->Used->Bytes)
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
      if (const cudaError_t Failure = checkDevice(Grant.location.id))
        return Failure;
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
    return store(Flags, From->id == Handle->Device
                            ? cudaMemAccessFlagsProtReadWrite
                            : Handle->PeerAccess[From->id]);
  });
}

/// Each allocation is shared separately, so the pool's file is only an empty
/// placeholder.
cudaError_t cudaMemPoolExportToShareableHandle(void *File, cudaMemPool_t Handle,
                                               cudaMemAllocationHandleType Type,
                                               unsigned /*Flags*/) {
  return withPool(Handle, [&] {
    return File && Type == cudaMemHandleTypePosixFileDescriptor
               ? store(static_cast<int *>(File), makeMemoryFile(0))
               : cudaErrorInvalidValue;
  });
}

cudaError_t
cudaMemPoolImportFromShareableHandle(cudaMemPool_t *NewPool, void * /*File*/,
                                     cudaMemAllocationHandleType Type,
                                     unsigned /*Flags*/) {
  return onDevice([&](Device &Current) {
    return NewPool && Type == cudaMemHandleTypePosixFileDescriptor
               ? store(NewPool, addPool({.Device = Current.Ordinal}))
               : cudaErrorInvalidValue;
  });
}

cudaError_t cudaMemPoolExportPointer(cudaMemPoolPtrExportData *ExportData,
                                     void *Start) {
  return onDevice([&](Device &) {
    Allocation *Alloc = findAllocation(Start);
    return ExportData && Alloc && Alloc->Pool
               ? shareMemory(*Alloc, reinterpret_cast<char *>(ExportData))
               : cudaErrorInvalidValue;
  });
}

cudaError_t cudaMemPoolImportPointer(void **Start, cudaMemPool_t Handle,
                                     cudaMemPoolPtrExportData *ExportData) {
  return withPool(Handle, [&] {
    return ExportData
               ? openSharedMemory(Start, reinterpret_cast<char *>(ExportData),
                                  Handle->Device)
               : cudaErrorInvalidValue;
  });
}

static cudaError_t captureAllocation(void **Start, size_t Size, int Ordinal,
                                     cudaStream_t Stream) {
  cudaMemAllocNodeParams Params = {
      .poolProps = {.allocType = cudaMemAllocationTypePinned,
                    .location = {cudaMemLocationTypeDevice, Ordinal}},
      .bytesize = Size};
  CUgraphNode_st Node;
  if (const cudaError_t Failure = describeAllocation(Node, &Params))
    return Failure;
  *Start = Params.dptr;
  return enqueueNode(Stream, Node);
}

cudaError_t cudaMallocFromPoolAsync(void **Start, size_t Size,
                                    cudaMemPool_t Handle, cudaStream_t Stream) {
  return withPool(Handle, [&] {
    if (!Start || Size == 0)
      return store(Start, nullptr);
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
    return cudaMallocFromPoolAsync(Start, Size, currentPool(Current.Ordinal),
                                   Stream);
  });
}

cudaError_t cudaFreeAsync(void *Start, cudaStream_t Stream) {
  return onDevice([&](Device &) {
    if (Start && captureOf(Stream)) {
      CUgraphNode_st Node;
      const cudaError_t Failure = describeFree(Node, Start);
      return Failure ? Failure : enqueueNode(Stream, Node);
    }
    const Allocation *Alloc = findAllocation(Start);
    return Alloc && Alloc->Pool ? invalidUnless(release(Start, Alloc->Kind))
                                : cudaFree(Start);
  });
}
