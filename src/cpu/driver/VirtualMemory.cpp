// Virtual memory management. Each physical allocation is an in-memory file, so
// it can be mapped twice, or sent to another process. A mapping is readable and
// writable from the start, whatever access the program grants.

#include "cpu/cudart/Sharing.h"
#include "cpu/driver/Api.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;
using namespace warpheat::cpu;

namespace {

struct PhysicalMemory {
  int File;
  CUmemAllocationProp Properties;

  size_t size() const { return lseek(File, 0, SEEK_END); }
};

struct Reservation {
  size_t Size;
  /// The end of each mapping, by its start.
  std::map<CUdeviceptr, CUdeviceptr> Mappings;
};

} // namespace

static constexpr size_t Granularity = 2 << 20;
static constexpr int Unbacked = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

static std::map<CUmemGenericAllocationHandle, PhysicalMemory>
    PhysicalAllocations;
/// The reserved address ranges, by start address in descending order.
static std::map<CUdeviceptr, Reservation, std::greater<>> Reservations;

static CUresult locked(function_ref<cudaError_t()> Call) {
  return asDriver([&] { return forDevice(0, Call); });
}

static CUresult
withPhysicalMemory(CUmemGenericAllocationHandle Handle,
                   function_ref<cudaError_t(PhysicalMemory &)> Use) {
  return locked([&] {
    const auto Entry = PhysicalAllocations.find(Handle);
    return Entry == PhysicalAllocations.end() ? cudaErrorInvalidValue
                                              : Use(Entry->second);
  });
}

static cudaError_t addPhysicalMemory(CUmemGenericAllocationHandle *NewHandle,
                                     PhysicalMemory Added) {
  static CUmemGenericAllocationHandle LastHandle = 0;
  if (Added.File < 0)
    return cudaErrorMemoryAllocation;
  PhysicalAllocations[++LastHandle] = Added;
  return store(NewHandle, LastHandle);
}

static bool isAligned(size_t Bytes) { return Bytes % Granularity == 0; }

/// Calls \p Change on the mappings of the reservation that holds the range. A
/// copy may span neighbouring mappings, so those are tracked as one allocation.
static cudaError_t changeMappings(
    CUdeviceptr Start, size_t Size,
    function_ref<cudaError_t(std::map<CUdeviceptr, CUdeviceptr> &)> Change) {
  const auto Reserved = Reservations.lower_bound(Start);
  if (Reserved == Reservations.end() || Size == 0 || !isAligned(Start | Size) ||
      SaturatingAdd<size_t>(Start - Reserved->first, Size) >
          Reserved->second.Size)
    return cudaErrorInvalidValue;
  auto &Mappings = Reserved->second.Mappings;
  for (const CUdeviceptr First : make_first_range(Mappings))
    release(asPointer(First), MemoryKind::Mapped);
  const cudaError_t Result = Change(Mappings);
  for (const auto [First, End] : Mappings) {
    char *From = static_cast<char *>(asPointer(First));
    if (const Allocation *Before = findAllocation(From - 1);
        Before && First != Reserved->first)
      From = Before->Bytes.data();
    noteAllocation({.Bytes = {From, static_cast<char *>(asPointer(End))},
                    .Kind = MemoryKind::Mapped,
                    .Device = currentDevice()});
  }
  return Result;
}

CUresult
cuMemGetAllocationGranularity(size_t *Bytes,
                              const CUmemAllocationProp * /*Properties*/,
                              CUmemAllocationGranularity_flags /*Option*/) {
  return locked([&] { return store(Bytes, Granularity); });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *NewHandle, size_t Size,
                     const CUmemAllocationProp *Properties,
                     unsigned long long /*Flags*/) {
  return locked([&] {
    if (!NewHandle || !Properties || Size == 0 || !isAligned(Size))
      return cudaErrorInvalidValue;
    return addPhysicalMemory(
        NewHandle,
        {Size <= freeMemory() ? makeMemoryFile(Size) : -1, *Properties});
  });
}

/// The memory stays alive for as long as it is mapped.
CUresult cuMemRelease(CUmemGenericAllocationHandle Handle) {
  return withPhysicalMemory(Handle, [&](const PhysicalMemory &Released) {
    close(Released.File);
    PhysicalAllocations.erase(Handle);
    return cudaSuccess;
  });
}

CUresult
cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp *Properties,
                                       CUmemGenericAllocationHandle Handle) {
  return withPhysicalMemory(Handle, [&](const PhysicalMemory &Memory) {
    return store(Properties, Memory.Properties);
  });
}

CUresult cuMemExportToShareableHandle(void *File,
                                      CUmemGenericAllocationHandle Handle,
                                      CUmemAllocationHandleType Type,
                                      unsigned long long /*Flags*/) {
  return withPhysicalMemory(Handle, [&](const PhysicalMemory &Shared) {
    return File && Type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR
               ? store(static_cast<int *>(File), dup(Shared.File))
               : cudaErrorInvalidValue;
  });
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *NewHandle,
                                        void *File,
                                        CUmemAllocationHandleType Type) {
  return locked([&] {
    if (!NewHandle || Type != CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR)
      return cudaErrorInvalidValue;
    return addPhysicalMemory(
        NewHandle,
        {fcntl(static_cast<int>(asAddress(File)), F_DUPFD_CLOEXEC, 0),
         {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
          .requestedHandleTypes = Type,
          .location = {CU_MEM_LOCATION_TYPE_DEVICE, currentDevice()}}});
  });
}

/// The address that the program asks for is only a hint, so it is ignored.
CUresult cuMemAddressReserve(CUdeviceptr *Start, size_t Size, size_t Alignment,
                             CUdeviceptr /*Hint*/,
                             unsigned long long /*Flags*/) {
  return locked([&] {
    Alignment = std::max(Alignment, Granularity);
    if (!Start || Size == 0 || !isAligned(Size) || !isPowerOf2_64(Alignment))
      return cudaErrorInvalidValue;
    void *Region = mmap(nullptr, SaturatingAdd(Size, Alignment), PROT_NONE,
                        Unbacked, -1, 0);
    if (Region == MAP_FAILED)
      return cudaErrorMemoryAllocation;
    *Start = alignTo(asAddress(Region), Alignment);
    const size_t Before = *Start - asAddress(Region);
    munmap(Region, Before);
    munmap(asPointer(*Start + Size), Alignment - Before);
    Reservations[*Start] = {.Size = Size};
    return cudaSuccess;
  });
}

CUresult cuMemAddressFree(CUdeviceptr Start, size_t Size) {
  return locked([&] {
    const auto Entry = Reservations.find(Start);
    if (Entry == Reservations.end() || Entry->second.Size != Size ||
        !Entry->second.Mappings.empty())
      return cudaErrorInvalidValue;
    Reservations.erase(Entry);
    return invalidUnless(munmap(asPointer(Start), Size) == 0);
  });
}

CUresult cuMemMap(CUdeviceptr Start, size_t Size, size_t Offset,
                  CUmemGenericAllocationHandle Handle,
                  unsigned long long /*Flags*/) {
  return withPhysicalMemory(Handle, [&](const PhysicalMemory &Mapped) {
    return changeMappings(Start, Size, [&](auto &Mappings) {
      const auto Next = Mappings.lower_bound(Start + Size);
      if ((Next != Mappings.begin() && std::prev(Next)->second > Start) ||
          SaturatingAdd(Offset, Size) > Mapped.size() ||
          mmap(asPointer(Start), Size, PROT_READ | PROT_WRITE,
               MAP_SHARED | MAP_FIXED, Mapped.File,
               static_cast<off_t>(Offset)) == MAP_FAILED)
        return cudaErrorInvalidValue;
      Mappings[Start] = Start + Size;
      return cudaSuccess;
    });
  });
}

CUresult cuMemUnmap(CUdeviceptr Start, size_t Size) {
  return locked([&] {
    return changeMappings(Start, Size, [&](auto &Mappings) {
      const auto Next = Mappings.lower_bound(Start + Size);
      if (!Mappings.contains(Start) || std::prev(Next)->second != Start + Size)
        return cudaErrorInvalidValue;
      Mappings.erase(Mappings.find(Start), Next);
      return invalidUnless(mmap(asPointer(Start), Size, PROT_NONE,
                                Unbacked | MAP_FIXED, -1, 0) != MAP_FAILED);
    });
  });
}

CUresult cuMemSetAccess(CUdeviceptr Start, size_t Size,
                        const CUmemAccessDesc *Grants, size_t /*Count*/) {
  return locked([&] {
    const Allocation *Alloc = findAllocation(asPointer(Start));
    return invalidUnless(Grants && Alloc && Alloc->Kind == MemoryKind::Mapped &&
                         Size <= asAddress(Alloc->Bytes.end()) - Start);
  });
}
