#ifndef WARPHEAT_LAUNCHER_CLANG_INSTRUMENT_H
#define WARPHEAT_LAUNCHER_CLANG_INSTRUMENT_H

#include "launcher/LaunchOptions.h"
#include "launcher/ProfileFlags.h"
#include "launcher/clang/Job.h"
#include "support/Files.h"

namespace warpheat {

/// Makes \p Compile track source positions and ignore prefix maps. A report
/// must find the sources, even if a release build remaps their paths.
void useRealPaths(Job &Compile);

/// Adds counters to the device compiles that \p Flags ask for, and the runtime
/// to the host compiles.
void instrument(llvm::MutableArrayRef<Job> Jobs, const ProfileFlags &Flags,
                const LaunchOptions &Options, const ScratchFolder &Scratch);

} // namespace warpheat

#endif
