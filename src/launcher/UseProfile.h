#ifndef WARPHEAT_LAUNCHER_USEPROFILE_H
#define WARPHEAT_LAUNCHER_USEPROFILE_H

#include "launcher/Job.h"
#include "launcher/ProfileFlags.h"

namespace warpheat {

/// Checks the profiles that \p Flags name, and gives each device compile its
/// counts. A target without counts is built plainly, with a message, unless no
/// target has any.
llvm::Error useProfiles(llvm::MutableArrayRef<Job> Jobs,
                        const ProfileFlags &Flags);

} // namespace warpheat

#endif
