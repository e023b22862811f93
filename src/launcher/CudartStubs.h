// A program may call cudart only from C++ files, and load its kernels through
// the driver. None of its objects then has the CPU device's stubs, so the link
// gets them, just ahead of cudart. In any other program they are duplicates,
// which the linker drops.

#ifndef WARPHEAT_LAUNCHER_CUDARTSTUBS_H
#define WARPHEAT_LAUNCHER_CUDARTSTUBS_H

#include "support/Files.h"
#include "support/Process.h"

namespace warpheat {

/// Returns true for a word of a command that links cudart.
bool namesCudart(llvm::StringRef Word);

/// Returns the words to put before that one. \p Link is the whole command.
llvm::Expected<Command> cudartStubsFor(const Command &Link,
                                       const ScratchFolder &Scratch);

} // namespace warpheat

#endif
