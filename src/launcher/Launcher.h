// Passes each compiler command to clang/ or to nvcc/. Neither of those calls
// the other, or this file.

#ifndef WARPHEAT_LAUNCHER_LAUNCHER_H
#define WARPHEAT_LAUNCHER_LAUNCHER_H

#include "launcher/Compiled.h"
#include "launcher/LaunchOptions.h"
#include "support/Process.h"

namespace warpheat {

/// Runs a compiler command, with its profile flags working for device code.
/// Returns the compiler's exit status, unless this process becomes the
/// compiler.
llvm::Expected<int> launch(const Command &Words, const LaunchOptions &Options);

/// Like launch, for a command that --build intercepted and added its flags to.
/// An unsupported compiler runs the \p Original command instead.
llvm::Expected<int> compileInBuild(const Command &Words,
                                   const Command &Original,
                                   const LaunchOptions &Options,
                                   CompileObserver OnSuccess);

} // namespace warpheat

#endif
