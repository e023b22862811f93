// Adds the runtime and the CPU device's stubs to an object that Clang has
// compiled without the plugin.

#ifndef WARPHEAT_LAUNCHER_CLANG_HOSTOBJECT_H
#define WARPHEAT_LAUNCHER_CLANG_HOSTOBJECT_H

#include "launcher/HostAdditions.h"
#include "launcher/Registration.h"
#include "launcher/clang/Job.h"

namespace warpheat {

/// Returns true if the file at \p Path names a function whose calls must go
/// through \p Runtime.
bool callsForwarded(llvm::StringRef Path, HostRuntime Runtime);

/// Links \p Added into the object that \p Compile wrote. \p Tables describe its
/// device code, and are null if the launcher processed none. The CPU device's
/// stubs load \p CpuLibrary.
llvm::Error extendObject(const Job &Compile, HostAdditions Added,
                         const HostTables *Tables, llvm::StringRef CpuLibrary,
                         const ScratchFolder &Scratch);

} // namespace warpheat

#endif
