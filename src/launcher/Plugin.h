#ifndef WARPHEAT_LAUNCHER_PLUGIN_H
#define WARPHEAT_LAUNCHER_PLUGIN_H

#include "launcher/Job.h"
#include "support/Files.h"

namespace warpheat {

/// Loads the plugin into a compile, with options such as "-warpheat-count=X".
void addPlugin(Job &Compile, llvm::ArrayRef<std::string> Options);

/// Lets passes see source positions, with no debug information in the output.
void trackLocations(Job &Compile);

/// Gives an option to the host compile of \p Device's file, if there is one.
void addToHost(llvm::MutableArrayRef<Job> Jobs, Job &Device,
               const std::string &Option);

/// Where to write BuiltKernels: there, unless `optimize` collects them.
std::string placeForKernels(const std::string &Usual);

/// Has \p Device describe its kernels to its host compile.
void passKernelsToHost(llvm::MutableArrayRef<Job> Jobs, Job &Device,
                       const ScratchFolder &Scratch);

/// A name in \p Scratch that is \p Compile's own.
std::string fileFor(const Job &Compile, llvm::StringRef Suffix,
                    const ScratchFolder &Scratch);

/// Relocatable device code shares one namespace, so there a file's symbols need
/// this ending. It is the same for the file's host and device compiles.
std::string fileSuffix(const Job &Compile);
/// The same from anything that identifies the file.
std::string suffixFor(llvm::StringRef Id);
/// The same for OpenMP, where the driver gives a file no ID.
std::string openMpFileSuffix(llvm::MutableArrayRef<Job> Jobs, Job &Device,
                             const ScratchFolder &Scratch);

} // namespace warpheat

#endif
