// The counts are written by Warpheat's runtime, which the program carries. Its
// exit handler is not enough after a stop. It is installed only once a launch
// has returned, and it runs after handlers of the program that may never end.
// So the CPU device finds the runtimes as they find each other, by their ELF
// note, and drains them first.

#include "cpu/cudart/SaveCounts.h"

#include "cpu/cudart/Device.h"
#include "runtime/Process.h"

#include "llvm/ADT/SetVector.h"

#include <link.h>

using namespace llvm;
using namespace warpheat;

/// CUDA's runtimes share one, and HIP's another.
using Processes = SmallSetVector<runtime::Process *, 2>;

static void findInNotes(StringRef Notes, Processes &Found) {
  constexpr size_t HeaderBytes = offsetof(abi::RuntimeNote, Offset);
  for (const auto Kind : {abi::RuntimeKind::Cuda, abi::RuntimeKind::Hip}) {
    const abi::RuntimeNote Wanted = {.Kind = Kind};
    const size_t Start =
        Notes.find({reinterpret_cast<const char *>(&Wanted), HeaderBytes});
    if (Start == StringRef::npos)
      continue;
    const char *Field = &Notes.begin()[Start + HeaderBytes];
    if (auto *Shared = *reinterpret_cast<runtime::Process *const *>(
            Field + *reinterpret_cast<const int32_t *>(Field)))
      Found.insert(Shared);
  }
}

static int findInLibrary(dl_phdr_info *Library, size_t /*Size*/, void *Found) {
  for (const auto &Segment : ArrayRef(Library->dlpi_phdr, Library->dlpi_phnum))
    if (Segment.p_type == PT_NOTE)
      findInNotes({bit_cast<const char *>(Library->dlpi_addr + Segment.p_vaddr),
                   Segment.p_memsz},
                  *static_cast<Processes *>(Found));
  return 0;
}

static void drain(runtime::Process &Shared, int CurrentDevice) {
  // If this thread has the lock, it has stopped in the middle of a drain.
  if (!Shared.Lock.lock())
    return;
  for (const runtime::Peer *Each = Shared.Peers; Each; Each = Each->Next) {
    Each->NoteLaunch(CurrentDevice);
    for (int Device = 0; Device < cpu::numDevices(); ++Device)
      Each->Drain({runtime::Occasion::Exit, Device, nullptr});
  }
  // An exit handler may launch another kernel, which must be noted again.
  std::ranges::fill(Shared.Noted, false);
  Shared.Lock.unlock();
}

void cpu::saveDeviceCounts() {
  RuntimeMutex::unlockAll();
  int CurrentDevice = 0;
  if (cudaGetDevice(&CurrentDevice) != cudaSuccess)
    return;
  Processes Found;
  dl_iterate_phdr(findInLibrary, &Found);
  for (runtime::Process *Shared : Found)
    drain(*Shared, CurrentDevice);
}
