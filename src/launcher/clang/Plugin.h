#ifndef WARPHEAT_LAUNCHER_CLANG_PLUGIN_H
#define WARPHEAT_LAUNCHER_CLANG_PLUGIN_H

#include "launcher/LaunchOptions.h"
#include "launcher/clang/Job.h"
#include "support/Files.h"

namespace warpheat {

/// Returns the words that load the plugin into a compile.
Command pluginFlags();
/// Writes the job file of each compile that has one, and adds the words that
/// give it to the plugin. Call it once, after the last change to those jobs.
llvm::Error loadPlugin(llvm::MutableArrayRef<Job> Jobs,
                       const ScratchFolder &Scratch);

/// Lets passes see source positions, with no debug information in the output.
void trackLocations(Job &Compile);

/// Returns the host compile of \p Device's file, or null if there is none.
Job *hostOf(llvm::MutableArrayRef<Job> Jobs, Job &Device);

/// Has \p Device do \p Work, and describe its kernels to its host compile.
void passKernelsToHost(llvm::MutableArrayRef<Job> Jobs, Job &Device,
                       KernelWork Work, const LaunchOptions &Options,
                       const ScratchFolder &Scratch);

/// A name in \p Scratch that is \p Compile's own.
std::string fileFor(const Job &Compile, llvm::StringRef Suffix,
                    const ScratchFolder &Scratch);

/// Relocatable device code shares one namespace, so there a file's symbols need
/// this ending. It is the same for the file's host and device compiles.
std::string fileSuffix(const Job &Compile);
/// The same for OpenMP, where the driver gives a file no ID.
std::string openMpFileSuffix(llvm::MutableArrayRef<Job> Jobs, Job &Device,
                             const ScratchFolder &Scratch);

} // namespace warpheat

#endif
