#ifndef WARPHEAT_LAUNCHER_CLANG_USEPROFILE_H
#define WARPHEAT_LAUNCHER_CLANG_USEPROFILE_H

#include "launcher/LaunchOptions.h"
#include "launcher/ProfileFlags.h"
#include "launcher/clang/Job.h"
#include "support/Files.h"

namespace warpheat {

/// Checks the profiles that \p Flags name, and gives each device compile its
/// variants or its counts. A target without counts is built plainly, with a
/// message, unless no target has any.
llvm::Error useProfiles(std::vector<Job> &Jobs, const ProfileFlags &Flags,
                        const LaunchOptions &Options,
                        const ScratchFolder &Scratch);

/// Lists the profiles in depfiles, so that a change of profile rebuilds what
/// used it.
void dependOnProfiles(llvm::MutableArrayRef<Job> Jobs,
                      const ProfileFlags &Flags);

} // namespace warpheat

#endif
