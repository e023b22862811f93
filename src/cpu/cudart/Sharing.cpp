// An allocation that is shared moves into an in-memory file, at the same
// address. Its handle names the process and the file's descriptor, so that
// another process finds the file in /proc.

#include "cpu/cudart/Sharing.h"

#include "cpu/cudart/Device.h"

#include "llvm/Support/FormatVariadic.h"

#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;
using namespace warpheat::cpu;

namespace {

struct SharedFile {
  pid_t Process;
  int Descriptor;
  /// Distinguishes the file from a later one that has the same descriptor.
  ino_t Inode;
};

} // namespace

/// The sizes of the mappings that were opened here.
static DenseMap<void *, size_t> OpenMappings;

namespace warpheat::cpu {

int makeMemoryFile(size_t Size) {
  const int File = memfd_create("warpheat-device-memory", MFD_CLOEXEC);
  if (File < 0 || ftruncate(File, static_cast<off_t>(Size)) == 0)
    return File;
  close(File);
  return -1;
}

static int moveIntoFile(MutableArrayRef<char> Bytes) {
  const int File = makeMemoryFile(Bytes.size());
  void *Copy =
      mmap(nullptr, Bytes.size(), PROT_READ | PROT_WRITE, MAP_SHARED, File, 0);
  if (Copy == MAP_FAILED) {
    close(File);
    return -1;
  }
  std::memcpy(Copy, Bytes.data(), Bytes.size());
  mremap(Copy, Bytes.size(), Bytes.size(), MREMAP_MAYMOVE | MREMAP_FIXED,
         Bytes.data());
  return File;
}

cudaError_t shareMemory(Allocation &Alloc, char *Handle) {
  if (Alloc.SharedFile < 0)
    Alloc.SharedFile = moveIntoFile(Alloc.Bytes);
  struct stat Status = {};
  if (fstat(Alloc.SharedFile, &Status) != 0)
    return cudaErrorMemoryAllocation;
  const SharedFile Identity = {getpid(), Alloc.SharedFile, Status.st_ino};
  std::memset(Handle, 0, CUDA_IPC_HANDLE_SIZE);
  std::memcpy(Handle, &Identity, sizeof(Identity));
  return cudaSuccess;
}

cudaError_t openSharedMemory(void **Start, const char *Handle, int Device) {
  SharedFile Identity = {};
  std::memcpy(&Identity, Handle, sizeof(Identity));
  const std::string Path =
      formatv("/proc/{0}/fd/{1}", Identity.Process, Identity.Descriptor);
  struct stat Status = {};
  if (!Start || stat(Path.c_str(), &Status) != 0 ||
      Status.st_ino != Identity.Inode)
    return cudaErrorInvalidValue;
  const int File = open(Path.c_str(), O_RDWR | O_CLOEXEC);
  const auto Size = static_cast<size_t>(Status.st_size);
  void *Mapped =
      mmap(nullptr, Size, PROT_READ | PROT_WRITE, MAP_SHARED, File, 0);
  close(File);
  if (Mapped == MAP_FAILED)
    return cudaErrorMapBufferObjectFailed;
  OpenMappings[Mapped] = Size;
  noteAllocation({.Bytes = {static_cast<char *>(Mapped), Size},
                  .Kind = MemoryKind::Mapped,
                  .Device = Device});
  return store(Start, Mapped);
}

bool closeSharedMemory(void *Start) {
  const size_t Size = OpenMappings.lookup(Start);
  return OpenMappings.erase(Start) && release(Start, MemoryKind::Mapped) &&
         munmap(Start, Size) == 0;
}

} // namespace warpheat::cpu

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t *Handle, void *Address) {
  return onDevice([&](Device &) {
    Allocation *Alloc = findAllocation(Address);
    return Handle && Alloc && Alloc->Kind == MemoryKind::Device && !Alloc->Pool
               ? shareMemory(*Alloc, Handle->reserved)
               : cudaErrorInvalidValue;
  });
}

cudaError_t cudaIpcOpenMemHandle(void **Start, cudaIpcMemHandle_t Handle,
                                 unsigned /*Flags*/) {
  return onDevice([&](Device &Dev) {
    return openSharedMemory(Start, Handle.reserved, Dev.Ordinal);
  });
}

cudaError_t cudaIpcCloseMemHandle(void *Start) {
  return onDevice(
      [&](Device &) { return invalidUnless(closeSharedMemory(Start)); });
}

/// Work is done when it is queued, so the other process has nothing to wait
/// for, and any event will serve it.
cudaError_t cudaIpcGetEventHandle(cudaIpcEventHandle_t *Handle,
                                  cudaEvent_t Event) {
  const cudaError_t Failure = cudaEventQuery(Event);
  return Failure ? Failure : record(store(Handle, cudaIpcEventHandle_t{}));
}

cudaError_t cudaIpcOpenEventHandle(cudaEvent_t *Event,
                                   cudaIpcEventHandle_t /*Handle*/) {
  return cudaEventCreateWithFlags(Event, cudaEventDisableTiming);
}
