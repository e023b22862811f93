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

/// Makes \p Device do \p Work, and pass a description of its kernels to its
/// host compile.
void passKernelsToHost(llvm::MutableArrayRef<Job> Jobs, Job &Device,
                       KernelWork Work, const LaunchOptions &Options,
                       const ScratchFolder &Scratch);

/// Returns a path in \p Scratch that is unique to \p Compile.
std::string fileFor(const Job &Compile, llvm::StringRef Suffix,
                    const ScratchFolder &Scratch);

/// Returns the suffix for a file's symbols in relocatable device code, where
/// all files share one namespace, and "" for other code. The file's host and
/// device compiles get the same suffix.
std::string fileSuffix(const Job &Compile);
/// Returns the suffix for an OpenMP file's symbols. The driver gives such a
/// file no ID.
std::string openMpFileSuffix(llvm::MutableArrayRef<Job> Jobs, Job &Device,
                             const ScratchFolder &Scratch);

} // namespace warpheat

#endif
