#ifndef WARPHEAT_LAUNCHER_CLANG_THROUGHPTX_H
#define WARPHEAT_LAUNCHER_CLANG_THROUGHPTX_H

#include "launcher/Compiled.h"
#include "launcher/LaunchOptions.h"
#include "launcher/ProfileFlags.h"

namespace warpheat {

/// Runs a command of a Clang that does not load the plugin, with its profile
/// flags working for CUDA. \p OnSuccess is null except in a --build. Returns
/// the exit status.
llvm::Expected<int> compileThroughPtx(const ProfileFlags &UserFlags,
                                      const LaunchOptions &Options,
                                      const ScratchFolder &Scratch,
                                      CompileObserver OnSuccess);

} // namespace warpheat

#endif
