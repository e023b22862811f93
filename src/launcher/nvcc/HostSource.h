// Prepares the host's source, as cudafe++ writes it, for gcov.

#ifndef WARPHEAT_LAUNCHER_NVCC_HOSTSOURCE_H
#define WARPHEAT_LAUNCHER_NVCC_HOSTSOURCE_H

#include "launcher/nvcc/DryRun.h"

namespace warpheat {

/// Edits the unit's host source and stub, so that only what the user wrote for
/// the host has the user's lines.
llvm::Error separateGeneratedCode(const NvccUnit &Unit);

/// Returns regular expressions for the files that the rest then lies in.
std::vector<std::string> generatedFiles();

} // namespace warpheat

#endif
