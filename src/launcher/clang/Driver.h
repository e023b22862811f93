// Has Clang's driver list its jobs, and runs them in its place.

#ifndef WARPHEAT_LAUNCHER_CLANG_DRIVER_H
#define WARPHEAT_LAUNCHER_CLANG_DRIVER_H

#include "launcher/Compiled.h"
#include "launcher/LaunchOptions.h"
#include "launcher/ProfileFlags.h"
#include "launcher/clang/Job.h"

namespace warpheat {

/// Fills in \p Listing from `clang -###`, and returns the driver's exit status.
/// The jobs' temporary files are in \p Scratch.
llvm::Expected<int> listJobs(Command Words, const ScratchFolder &Scratch,
                             JobListing &Listing);

/// Warns of profile flags behind an -Xarch_ whose target no job compiles for.
void warnOfUnusedTargets(llvm::ArrayRef<Job> Jobs, const ProfileFlags &Flags);

/// Runs one job, and returns its exit status.
using JobRunner = llvm::function_ref<llvm::Expected<int>(const Job &)>;

/// Passes each job to \p Run until one fails, and prints what the command
/// \p Driver would print. Returns the exit status.
llvm::Expected<int> runJobs(const JobListing &Listing, const Command &Driver,
                            const ScratchFolder &Scratch, JobRunner Run);

/// Records for `cover` that the jobs' host code gets no counters.
llvm::Error leaveOutHostCode(llvm::ArrayRef<Job> Jobs,
                             const LaunchOptions &Options,
                             const std::string &Reason);

/// Returns the sources and outputs of jobs that have run.
Compiled summarize(llvm::ArrayRef<Job> Jobs, const ScratchFolder &Scratch);

} // namespace warpheat

#endif
