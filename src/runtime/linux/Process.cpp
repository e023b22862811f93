// A reset in one library must drain the counts of all. So the first runtime to
// be loaded creates the shared state, and the others find it by its ELF note.

#include "runtime/Process.h"

#include "runtime/Backend.h"
#include "runtime/linux/Notes.h"

using namespace warpheat::runtime;

// NOLINTNEXTLINE(misc-use-internal-linkage): the plugin's note points here.
Process *Joined asm("__warpheat_process");

namespace warpheat::runtime {

/// This also runs in a forked child, where the threads that held the locks are
/// gone.
static void makeLocks() {
  Joined->Launching.reset();
  Joined->Lock.reset();
}

Process &joinProcess() {
  Joined = findProcess(backend::kind());
  if (!Joined) {
    // This is never freed, since it outlives this library.
    Joined = static_cast<Process *>(calloc(1, sizeof(Process)));
    if (!Joined)
      abort();
    makeLocks();
  }
  pthread_atfork(nullptr, nullptr, makeLocks);
  return *Joined;
}

} // namespace warpheat::runtime
