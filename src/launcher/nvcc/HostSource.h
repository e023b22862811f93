// Prepares the host's source, as cudafe++ writes it, for gcov.

#ifndef WARPHEAT_LAUNCHER_NVCC_HOSTSOURCE_H
#define WARPHEAT_LAUNCHER_NVCC_HOSTSOURCE_H

#include "launcher/nvcc/DryRun.h"

namespace warpheat {

/// Edits the unit's host source and stub, so that only the user's own host code
/// is attributed to the user's source lines.
llvm::Error separateGeneratedCode(const NvccUnit &Unit);

/// Returns regular expressions for the files that all other code is then
/// attributed to.
std::vector<std::string> generatedFiles();

} // namespace warpheat

#endif
