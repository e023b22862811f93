// Memory that the program maps at addresses of its own choice. Each piece is a
// file in memory, which can be mapped twice, or sent to another process. A
// mapping can be read and written at once, whatever access is granted.

#include "cpu/cudart/Sharing.h"
#include "cpu/driver/Api.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;
using namespace warpheat::cpu;

namespace {

struct Piece {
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

static std::map<CUmemGenericAllocationHandle, Piece> Pieces;
/// By their start, from the highest.
static std::map<CUdeviceptr, Reservation, std::greater<>> Reservations;

static CUresult locked(function_ref<cudaError_t()> Call) {
  return asDriver([&] { return forDevice(0, Call); });
}

static CUresult withPiece(CUmemGenericAllocationHandle Handle,
                          function_ref<cudaError_t(Piece &)> Use) {
  return locked([&] {
    const auto Found = Pieces.find(Handle);
    return Found == Pieces.end() ? cudaErrorInvalidValue : Use(Found->second);
  });
}

static cudaError_t addPiece(CUmemGenericAllocationHandle *Made, Piece Added) {
  static CUmemGenericAllocationHandle LastHandle = 0;
  if (Added.File < 0)
    return cudaErrorMemoryAllocation;
  Pieces[++LastHandle] = Added;
  return give(Made, LastHandle);
}

static bool isWhole(size_t Bytes) { return Bytes % Granularity == 0; }

/// Calls \p Change on the mappings of the reservation that holds the range. A
/// copy may span neighbouring mappings, so those are noted as one allocation.
static cudaError_t changeMappings(
    CUdeviceptr Start, size_t Size,
    function_ref<cudaError_t(std::map<CUdeviceptr, CUdeviceptr> &)> Change) {
  const auto Holder = Reservations.lower_bound(Start);
  if (Holder == Reservations.end() || Size == 0 || !isWhole(Start | Size) ||
      SaturatingAdd<size_t>(Start - Holder->first, Size) > Holder->second.Size)
    return cudaErrorInvalidValue;
  auto &Mappings = Holder->second.Mappings;
  for (const CUdeviceptr First : make_first_range(Mappings))
    release(asPointer(First), MemoryKind::Mapped);
  const cudaError_t Result = Change(Mappings);
  for (const auto [First, End] : Mappings) {
    char *From = static_cast<char *>(asPointer(First));
    if (const Allocation *Before = findAllocation(From - 1);
        Before && First != Holder->first)
      From = Before->Bytes.data();
    noteAllocation({.Bytes = {From, static_cast<char *>(asPointer(End))},
                    .Kind = MemoryKind::Mapped,
                    .Device = currentDevice()});
  }
  return Result;
}

CUresult
cuMemGetAllocationGranularity(size_t *Bytes,
                              const CUmemAllocationProp * /*Wanted*/,
                              CUmemAllocationGranularity_flags /*Which*/) {
  return locked([&] { return give(Bytes, Granularity); });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *Made, size_t Size,
                     const CUmemAllocationProp *Wanted,
                     unsigned long long /*Flags*/) {
  return locked([&] {
    if (!Made || !Wanted || Size == 0 || !isWhole(Size))
      return cudaErrorInvalidValue;
    return addPiece(
        Made, {Size <= freeMemory() ? makeMemoryFile(Size) : -1, *Wanted});
  });
}

/// Its mappings keep the memory.
CUresult cuMemRelease(CUmemGenericAllocationHandle Handle) {
  return withPiece(Handle, [&](const Piece &Released) {
    close(Released.File);
    Pieces.erase(Handle);
    return cudaSuccess;
  });
}

CUresult
cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp *Properties,
                                       CUmemGenericAllocationHandle Handle) {
  return withPiece(Handle, [&](const Piece &Asked) {
    return give(Properties, Asked.Properties);
  });
}

CUresult cuMemExportToShareableHandle(void *File,
                                      CUmemGenericAllocationHandle Handle,
                                      CUmemAllocationHandleType Type,
                                      unsigned long long /*Flags*/) {
  return withPiece(Handle, [&](const Piece &Shared) {
    return File && Type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR
               ? give(static_cast<int *>(File), dup(Shared.File))
               : cudaErrorInvalidValue;
  });
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *Made,
                                        void *File,
                                        CUmemAllocationHandleType Type) {
  return locked([&] {
    if (!Made || Type != CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR)
      return cudaErrorInvalidValue;
    return addPiece(
        Made, {fcntl(static_cast<int>(asAddress(File)), F_DUPFD_CLOEXEC, 0),
               {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                .requestedHandleTypes = Type,
                .location = {CU_MEM_LOCATION_TYPE_DEVICE, currentDevice()}}});
  });
}

/// The address that the program would like is only a hint.
CUresult cuMemAddressReserve(CUdeviceptr *Start, size_t Size, size_t Alignment,
                             CUdeviceptr /*Wanted*/,
                             unsigned long long /*Flags*/) {
  return locked([&] {
    Alignment = std::max(Alignment, Granularity);
    if (!Start || Size == 0 || !isWhole(Size) || !isPowerOf2_64(Alignment))
      return cudaErrorInvalidValue;
    void *Room = mmap(nullptr, SaturatingAdd(Size, Alignment), PROT_NONE,
                      Unbacked, -1, 0);
    if (Room == MAP_FAILED)
      return cudaErrorMemoryAllocation;
    *Start = alignTo(asAddress(Room), Alignment);
    const size_t Before = *Start - asAddress(Room);
    munmap(Room, Before);
    munmap(asPointer(*Start + Size), Alignment - Before);
    Reservations[*Start] = {.Size = Size};
    return cudaSuccess;
  });
}

CUresult cuMemAddressFree(CUdeviceptr Start, size_t Size) {
  return locked([&] {
    const auto Found = Reservations.find(Start);
    if (Found == Reservations.end() || Found->second.Size != Size ||
        !Found->second.Mappings.empty())
      return cudaErrorInvalidValue;
    Reservations.erase(Found);
    return invalidUnless(munmap(asPointer(Start), Size) == 0);
  });
}

CUresult cuMemMap(CUdeviceptr Start, size_t Size, size_t Offset,
                  CUmemGenericAllocationHandle Handle,
                  unsigned long long /*Flags*/) {
  return withPiece(Handle, [&](const Piece &Mapped) {
    return changeMappings(Start, Size, [&](auto &Mappings) {
      const auto Later = Mappings.lower_bound(Start + Size);
      if ((Later != Mappings.begin() && std::prev(Later)->second > Start) ||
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
      const auto Later = Mappings.lower_bound(Start + Size);
      if (!Mappings.contains(Start) || std::prev(Later)->second != Start + Size)
        return cudaErrorInvalidValue;
      Mappings.erase(Mappings.find(Start), Later);
      return invalidUnless(mmap(asPointer(Start), Size, PROT_NONE,
                                Unbacked | MAP_FIXED, -1, 0) != MAP_FAILED);
    });
  });
}

CUresult cuMemSetAccess(CUdeviceptr Start, size_t Size,
                        const CUmemAccessDesc *Grants, size_t /*Count*/) {
  return locked([&] {
    const Allocation *Holder = findAllocation(asPointer(Start));
    return invalidUnless(Grants && Holder &&
                         Holder->Kind == MemoryKind::Mapped &&
                         Size <= asAddress(Holder->Bytes.end()) - Start);
  });
}
