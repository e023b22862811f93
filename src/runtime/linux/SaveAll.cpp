// Each executable and library has its own copy of LLVM's or gcov's runtime,
// which only its own code can call. So each is asked through its ELF note.

#include "runtime/linux/SaveAll.h"

#include "abi/CpuImage.h"
#include "runtime/Support.h"
#include "runtime/linux/Notes.h"

// These are not hidden, since gold gives a missing hidden symbol an address.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
__attribute__((weak, visibility("default"))) int __llvm_profile_dump();
__attribute__((weak, visibility("default"))) int
__llvm_profile_register_write_file_atexit();
__attribute__((weak, visibility("default"))) void __gcov_dump();
__attribute__((weak, visibility("default"))) void __gcov_exit();
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace warpheat::runtime {

static constexpr uint64_t MillisecondsForLaunches = 1000;
static constexpr uint64_t MillisecondsForKernels = 2000;

void saveHostCounts() {
  if (__llvm_profile_dump)
    __llvm_profile_dump();
  // __gcov_dump also saves the libraries that have only gcov's runtime. But it
  // may be missing, since a weak reference does not pull it from libgcov.a.
  if (__gcov_dump)
    __gcov_dump();
  else if (__gcov_exit)
    __gcov_exit();
}

void saveHostCountsLast() {
  if (__llvm_profile_register_write_file_atexit)
    __llvm_profile_register_write_file_atexit();
}

/// The callbacks run only after the search, because the search holds the
/// loader's lock.
static void saveAllHostCounts() {
  Buffer AllCallbacks;
  forEachLibrary([&](const dl_phdr_info &Library) {
    const void *Callbacks = findNote(Library, abi::RuntimeKind::Signals);
    if (char *Copy =
            Callbacks ? AllCallbacks.grow(sizeof(HostCallbacks)) : nullptr)
      memcpy(Copy, Callbacks, sizeof(HostCallbacks));
    return false;
  });
  for (size_t Offset = 0; Offset < AllCallbacks.size();
       Offset += sizeof(HostCallbacks))
    if (const auto Save = AllCallbacks.at<HostCallbacks>(Offset)->SaveCounts)
      Save();
}

/// Returns false if the program does not use the CPU device.
static bool interruptCpuDevice() {
  const char *Path = nullptr;
  forEachLibrary([&](const dl_phdr_info &Library) {
    const char *Name = strrchr(Library.dlpi_name, '/');
    if (Name && (strcmp(Name, "/cpu.so") == 0 || strstr(Name, "/cpu-cuda")))
      Path = Library.dlpi_name;
    return Path != nullptr;
  });
  auto *Interrupt = reinterpret_cast<decltype(&__warpheat_cpu_interrupt)>(
      Path ? os::findInLoaded(Path, "__warpheat_cpu_interrupt") : nullptr);
  if (Interrupt)
    Interrupt();
  return Interrupt;
}

/// The locks are never released, so that no other thread is writing a file when
/// the process ends.
static void saveDevices(Process &Shared, bool StopsLaunches) {
  // A launch may itself be waiting for a kernel that never ends.
  if (StopsLaunches)
    Shared.Launching.lockWithin(MillisecondsForLaunches);
  Shared.Lock.lock();
  const uint64_t Deadline = os::milliseconds() + MillisecondsForKernels;
  for (int Device = 0; Device < MaxDevices; ++Device)
    for (const Peer *Runtime = Shared.Peers; Runtime; Runtime = Runtime->Next)
      Runtime->Drain({.Cause = DrainRequest::Signal,
                      .Device = Device,
                      .Deadline = Deadline});
}

void saveAllCounts() {
  saveAllHostCounts();
  const bool IsOnCpu = interruptCpuDevice();
  using enum abi::RuntimeKind;
  static constexpr abi::RuntimeKind Kinds[] = {Cuda, CudaDriver, Hip, OpenMp};
  for (const abi::RuntimeKind Kind : Kinds)
    if (Process *Shared = findProcess(Kind))
      saveDevices(*Shared, /*StopsLaunches=*/!IsOnCpu);
}

} // namespace warpheat::runtime
