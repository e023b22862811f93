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

/// The same for a command that --build found, and gave its flags. Any other
/// version of Clang gets the command as it was \p Found.
llvm::Expected<int> compileInBuild(const Command &Words, const Command &Found,
                                   const LaunchOptions &Options,
                                   CompileObserver Finished);

} // namespace warpheat

#endif
