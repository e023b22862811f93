// Decides how the launcher works with a Clang: by loading the plugin, or by
// editing its PTX.

#ifndef WARPHEAT_LAUNCHER_CLANG_PLUGINFIT_H
#define WARPHEAT_LAUNCHER_CLANG_PLUGINFIT_H

#include "launcher/clang/Job.h"

namespace warpheat {

/// The oldest Clang whose PTX and host code the launcher can work on.
constexpr unsigned OldestClang = 18;

/// Returns true if the plugin is installed, and works in the Clang that listed
/// the jobs.
bool loadsPlugin(const JobListing &Listing);

/// Returns true if the command can do without the plugin: it has only CUDA and
/// host code, for this machine's system and architecture.
bool goesThroughPtx(const Command &Driver, const JobListing &Listing);

/// Returns the error for a command that allows neither method. \p WhatNeedsIt
/// is a phrase such as "the CPU device needs".
llvm::Error wrongCompiler(const Command &Driver, const JobListing &Listing,
                          llvm::StringRef WhatNeedsIt);

} // namespace warpheat

#endif
