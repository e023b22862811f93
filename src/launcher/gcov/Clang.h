// Instruments host code for `cover`, when Clang is nvcc's host compiler.

#ifndef WARPHEAT_LAUNCHER_GCOV_CLANG_H
#define WARPHEAT_LAUNCHER_GCOV_CLANG_H

#include "launcher/Invocation.h"
#include "launcher/gcov/Gcc.h"

namespace warpheat {

/// Runs a command that compiles one source to an object, and adds counters. If
/// that is not possible, it compiles without them and records why. Returns the
/// exit status.
llvm::Expected<int> compileWithClangsGcov(const Invocation &Compile,
                                          const GeneratedSource &Generated,
                                          const LaunchOptions &Options,
                                          const ScratchFolder &Scratch);

} // namespace warpheat

#endif
