#ifndef WARPHEAT_WORKFLOW_RUN_H
#define WARPHEAT_WORKFLOW_RUN_H

#include "support/Process.h"

namespace warpheat {

/// Becomes the command, whose CUDA programs then run with the profile's
/// variants. If the profile cannot be applied, one line says why, and they run
/// plainly. Returns only if the command cannot be started.
llvm::Error runWithProfile(llvm::StringRef ProfileFolder, const Command &Words);

} // namespace warpheat

#endif
