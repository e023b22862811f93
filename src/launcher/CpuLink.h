// What a link needs for the CPU device, whichever compiler drives it.
//
// A program may call cudart only from C++ files, and load its kernels through
// the driver. None of its objects then has the CPU device's stubs, so the link
// gets them, just ahead of cudart. In any other program they are duplicates,
// which the linker drops.

#ifndef WARPHEAT_LAUNCHER_CPULINK_H
#define WARPHEAT_LAUNCHER_CPULINK_H

#include "support/Files.h"
#include "support/Process.h"

namespace warpheat {

/// NVML's library comes with the driver, and a program that needs it cannot
/// start without one. The CPU device has stubs for its functions, so between
/// these two flags the linker leaves the library out.
constexpr char BeforeNvml[] = "-Wl,--push-state,--as-needed";
constexpr char AfterNvml[] = "-Wl,--pop-state";
/// Returns true if this word of a link names NVML's library.
bool namesNvml(llvm::StringRef Word);

/// Returns true for a word of a command that links cudart.
bool namesCudart(llvm::StringRef Word);

/// Returns the words that link the CPU device's stubs, to be put just before
/// cudart in the command \p Link.
llvm::Expected<Command> cudartStubsFor(const Command &Link,
                                       const ScratchFolder &Scratch);

} // namespace warpheat

#endif
