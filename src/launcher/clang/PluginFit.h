// Which of the two ways a Clang can take: with the plugin, or through its PTX.

#ifndef WARPHEAT_LAUNCHER_CLANG_PLUGINFIT_H
#define WARPHEAT_LAUNCHER_CLANG_PLUGINFIT_H

#include "launcher/clang/Job.h"

namespace warpheat {

/// The oldest Clang whose PTX and host code the launcher can work on.
constexpr unsigned OldestClang = 18;

/// True if the plugin is installed, and works in the Clang that listed the
/// jobs.
bool loadsPlugin(const JobListing &Listing);

/// True if the command can do without the plugin: it has only CUDA and host
/// code, for this kind of machine.
bool goesThroughPtx(const Command &Driver, const JobListing &Listing);

/// Returns the error for a command that can take neither way. \p Wanted is such
/// as "the CPU device needs".
llvm::Error wrongCompiler(const Command &Driver, const JobListing &Listing,
                          llvm::StringRef Wanted);

} // namespace warpheat

#endif
