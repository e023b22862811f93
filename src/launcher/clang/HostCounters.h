// Instruments host code for `cover`, with a Clang that does not load the
// plugin.

#ifndef WARPHEAT_LAUNCHER_CLANG_HOSTCOUNTERS_H
#define WARPHEAT_LAUNCHER_CLANG_HOSTCOUNTERS_H

#include "launcher/LaunchOptions.h"
#include "launcher/clang/Job.h"

namespace warpheat {

/// Runs a job that compiles one source to an object, and adds counters. If that
/// is not possible, it compiles without them and records why. \p Driver is the
/// program that listed the job. Returns the exit status.
llvm::Expected<int> compileWithHostCounters(Job Compile,
                                            const std::string &Driver,
                                            const LaunchOptions &Options,
                                            const ScratchFolder &Scratch);

} // namespace warpheat

#endif
