// Compiles device code for coverage through PTX, which must not be optimized.

#ifndef WARPHEAT_LAUNCHER_CLANG_UNOPTIMIZED_H
#define WARPHEAT_LAUNCHER_CLANG_UNOPTIMIZED_H

#include "launcher/clang/Job.h"
#include "support/Files.h"

namespace warpheat {

/// Runs \p Device so that its PTX keeps each function and block of the source.
/// If the code compiles only when it is optimized, this compiles it with the
/// user's flags, and sets \p NeedsOptimization.
llvm::Expected<int> compileUnoptimized(const Job &Device,
                                       const ScratchFolder &Scratch,
                                       bool &NeedsOptimization);

} // namespace warpheat

#endif
