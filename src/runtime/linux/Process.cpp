// A reset in one library must drain the counts of all. But no symbol is sure to
// be seen across libraries, what with hidden visibility, version scripts and
// dlopen. Program headers are, so each runtime has an ELF note, and the first
// to be loaded makes what they share.

#include "runtime/Process.h"

#include "runtime/Backend.h"

#include <link.h>
#include <stddef.h>

using namespace warpheat::runtime;

// NOLINTNEXTLINE(misc-use-internal-linkage): the plugin's note points here.
Process *Joined asm("__warpheat_process");

namespace warpheat::runtime {

static int findShared(dl_phdr_info *Library, size_t /*Size*/, void * /*Data*/) {
  const abi::RuntimeNote Wanted = {.Kind = backend::kind()};
  constexpr size_t Compared = offsetof(abi::RuntimeNote, Offset);
  for (unsigned I = 0; I < Library->dlpi_phnum && !Joined; ++I) {
    const ElfW(Phdr) &Segment = Library->dlpi_phdr[I];
    const uintptr_t Address = Library->dlpi_addr + Segment.p_vaddr;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the C library's interface.
    auto *Start = reinterpret_cast<char *>(Address);
    char *Note = Segment.p_type != PT_NOTE
                     ? nullptr
                     : static_cast<char *>(
                           memmem(Start, Segment.p_memsz, &Wanted, Compared));
    if (Note)
      Joined = *reinterpret_cast<Process **>(
          Note + Compared + reinterpret_cast<abi::RuntimeNote *>(Note)->Offset);
  }
  return Joined ? 1 : 0;
}

/// Also in a forked child, where the threads that held them are gone.
static void makeLocks() {
  Joined->Launching.reset();
  Joined->Lock.reset();
}

Process &joinProcess() {
  if (dl_iterate_phdr(findShared, nullptr) == 0) {
    // Never freed, since it outlives this library.
    Joined = static_cast<Process *>(calloc(1, sizeof(Process)));
    if (!Joined)
      abort();
    makeLocks();
  }
  pthread_atfork(nullptr, nullptr, makeLocks);
  return *Joined;
}

} // namespace warpheat::runtime
