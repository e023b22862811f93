#ifndef WARPHEAT_LAUNCHER_CLANG_CLANG_H
#define WARPHEAT_LAUNCHER_CLANG_CLANG_H

#include "launcher/Compiled.h"
#include "launcher/LaunchOptions.h"
#include "launcher/ProfileFlags.h"

namespace warpheat {

/// Runs a Clang command with its profile flags working. \p Finished is null
/// except in a --build. If the compiler turns out not to be a Clang that
/// Warpheat can work with, \p Otherwise runs. Returns the exit status.
llvm::Expected<int> compileWithClang(const ProfileFlags &Flags,
                                     const Command &Otherwise,
                                     const LaunchOptions &Options,
                                     CompileObserver Finished);

} // namespace warpheat

#endif
