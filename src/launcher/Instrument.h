#ifndef WARPHEAT_LAUNCHER_INSTRUMENT_H
#define WARPHEAT_LAUNCHER_INSTRUMENT_H

#include "launcher/Job.h"
#include "launcher/ProfileFlags.h"
#include "support/Files.h"

namespace warpheat {

/// Loads the plugin into a compile, with options such as "-warpheat-count=X".
void addPlugin(Job &Compile, llvm::ArrayRef<std::string> Options);

/// Adds counters to the device compiles that \p Flags ask for, and the runtime
/// to the host compiles.
void instrument(llvm::MutableArrayRef<Job> Jobs, const ProfileFlags &Flags,
                llvm::StringRef CounterUpdate, const ScratchFolder &Scratch);

} // namespace warpheat

#endif
