#ifndef WARPHEAT_WORKFLOW_RUN_H
#define WARPHEAT_WORKFLOW_RUN_H

#include "support/Process.h"

namespace warpheat {

/// Replaces this process with the command, whose CUDA programs then use the
/// profile's variants. If the profile cannot be applied, it prints why, and
/// they run unchanged. Returns only if the command cannot be started.
llvm::Error runWithProfile(llvm::StringRef ProfileFolder, const Command &Words);

} // namespace warpheat

#endif
