// Gives the runtime, and the CPU device's stubs, to an object that Clang has
// compiled without the plugin.

#ifndef WARPHEAT_LAUNCHER_CLANG_HOSTOBJECT_H
#define WARPHEAT_LAUNCHER_CLANG_HOSTOBJECT_H

#include "launcher/HostAdditions.h"
#include "launcher/Registration.h"
#include "launcher/clang/Job.h"

namespace warpheat {

/// True if the file at \p Path names a call that must go through \p Runtime.
bool callsForwarded(llvm::StringRef Path, HostRuntime Runtime);

/// Adds to the object that \p Compile has made. \p Tables describe its device
/// code, and are null if it has none that the launcher has worked on. The CPU
/// device's stubs load \p CpuLibrary.
llvm::Error extendObject(const Job &Compile, HostAdditions Added,
                         const HostTables *Tables, llvm::StringRef CpuLibrary,
                         const ScratchFolder &Scratch);

} // namespace warpheat

#endif
