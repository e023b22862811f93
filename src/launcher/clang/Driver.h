// Has Clang's driver list its jobs, and runs them in its place.

#ifndef WARPHEAT_LAUNCHER_CLANG_DRIVER_H
#define WARPHEAT_LAUNCHER_CLANG_DRIVER_H

#include "launcher/Compiled.h"
#include "launcher/LaunchOptions.h"
#include "launcher/ProfileFlags.h"
#include "launcher/clang/Job.h"

namespace warpheat {

/// Returns the driver's exit status. It names its temporary files in \p
/// Scratch.
llvm::Expected<int> listJobs(Command Words, const ScratchFolder &Scratch,
                             JobListing &Listing);

/// Says which flags behind an -Xarch_ are for a target that no job has.
void sayUnusedTargets(llvm::ArrayRef<Job> Jobs, const ProfileFlags &Flags);

/// Runs one job, and returns its exit status.
using JobRunner = llvm::function_ref<llvm::Expected<int>(const Job &)>;

/// Gives each job to \p Run until one fails, and prints what the command
/// \p Driver would. Returns the exit status.
llvm::Expected<int> runJobs(const JobListing &Listing, const Command &Driver,
                            const ScratchFolder &Scratch, JobRunner Run);

/// Records for `cover` that the jobs' host code gets no counters.
llvm::Error leaveOutHostCode(llvm::ArrayRef<Job> Jobs,
                             const LaunchOptions &Options,
                             const std::string &Reason);

/// Returns what the jobs have made.
Compiled summarize(llvm::ArrayRef<Job> Jobs, const ScratchFolder &Scratch);

} // namespace warpheat

#endif
