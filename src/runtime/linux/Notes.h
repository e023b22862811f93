// No symbol is sure to be visible across libraries, because of hidden
// visibility, version scripts and dlopen. Program headers always are, so each
// runtime announces itself with an ELF note.

#ifndef WARPHEAT_RUNTIME_LINUX_NOTES_H
#define WARPHEAT_RUNTIME_LINUX_NOTES_H

#include "runtime/Process.h"

#include <link.h>
#include <stddef.h>

namespace warpheat::runtime {

/// Returns the address that the library's note of this kind points to, or null.
inline void *findNote(const dl_phdr_info &Library, abi::RuntimeKind Kind) {
  const abi::RuntimeNote Expected = {.Kind = Kind};
  constexpr size_t Compared = offsetof(abi::RuntimeNote, Offset);
  for (unsigned I = 0; I < Library.dlpi_phnum; ++I) {
    const ElfW(Phdr) &Segment = Library.dlpi_phdr[I];
    if (Segment.p_type != PT_NOTE)
      continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the C library's interface.
    auto *Start = reinterpret_cast<char *>(Library.dlpi_addr + Segment.p_vaddr);
    if (void *Note = memmem(Start, Segment.p_memsz, &Expected, Compared))
      return static_cast<char *>(Note) + Compared +
             static_cast<abi::RuntimeNote *>(Note)->Offset;
  }
  return nullptr;
}

/// Calls \p Visit for the program and each library, until it returns true.
template <typename Visitor> void forEachLibrary(Visitor Visit) {
  dl_iterate_phdr(
      [](dl_phdr_info *Library, size_t /*Size*/, void *Data) {
        return (*static_cast<Visitor *>(Data))(*Library) ? 1 : 0;
      },
      &Visit);
}

/// Returns the state that the runtimes of this kind share, or null if none has
/// started.
inline Process *findProcess(abi::RuntimeKind Kind) {
  Process *Shared = nullptr;
  forEachLibrary([&](const dl_phdr_info &Library) {
    auto **Joined = static_cast<Process **>(findNote(Library, Kind));
    Shared = Joined ? *Joined : nullptr;
    return Shared != nullptr;
  });
  return Shared;
}

} // namespace warpheat::runtime

#endif
