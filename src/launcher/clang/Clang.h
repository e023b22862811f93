#ifndef WARPHEAT_LAUNCHER_CLANG_CLANG_H
#define WARPHEAT_LAUNCHER_CLANG_CLANG_H

#include "launcher/Compiled.h"
#include "launcher/LaunchOptions.h"
#include "launcher/ProfileFlags.h"

namespace warpheat {

/// Runs a Clang command with its profile flags working. \p OnSuccess is null
/// except in a --build. If the compiler is not a Clang that Warpheat supports,
/// the \p Fallback command runs instead. Returns the exit status.
llvm::Expected<int> compileWithClang(const ProfileFlags &Flags,
                                     const Command &Fallback,
                                     const LaunchOptions &Options,
                                     CompileObserver OnSuccess);

} // namespace warpheat

#endif
