// The runtimes of a program and its DLLs find each other through shared memory
// that is named after the process.

#include "runtime/Process.h"

#include "runtime/Backend.h"
#include "runtime/windows/Kernel32.h"

namespace warpheat::runtime {

Process &joinProcess() {
  constexpr uint32_t ReadWrite = 4;
  constexpr uint32_t ForWriting = 2;
  char Name[64];
  (void)snprintf(Name, sizeof(Name), "Local\\warpheat-%x-%zx",
                 static_cast<unsigned>(backend::kind()), os::processStamp());
  // The mapping and the Process are never freed, since they outlive this
  // library.
  void *Named = os::CreateFileMappingA(os::invalidHandle(), nullptr, ReadWrite,
                                       0, sizeof(void *), Name);
  static Process *Alone;
  auto **Shared =
      static_cast<Process **>(os::MapViewOfFile(Named, ForWriting, 0, 0, 0));
  Process *&Joined = Shared ? *Shared : Alone;
  if (!Joined)
    Joined = static_cast<Process *>(calloc(1, sizeof(Process)));
  if (!Joined)
    abort();
  return *Joined;
}

} // namespace warpheat::runtime
