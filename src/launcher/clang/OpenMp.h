#ifndef WARPHEAT_LAUNCHER_CLANG_OPENMP_H
#define WARPHEAT_LAUNCHER_CLANG_OPENMP_H

#include "launcher/clang/Job.h"
#include "support/Files.h"

namespace warpheat {

/// Returns true if the command compiles or links OpenMP for some device.
bool offloadsOpenMp(const Command &Words);
/// Returns the command's offload target if it names only libomptarget's host
/// device, and "" otherwise.
std::string hostDeviceIn(const Command &Words);
/// Returns the command, changed to offload to the host device. That device
/// serves as the CPU device for OpenMP.
Command commandForHostDevice(const Command &Words);

/// Makes \p Driver keep code for NVIDIA GPUs as bitcode until the link, if the
/// device runtime or a profile needs that. Returns true if \p Driver changed.
bool deferCodeGeneration(Command &Driver, llvm::ArrayRef<Job> Jobs,
                         bool HasProfileFlags);
/// Adds Warpheat's device runtime to the link for each GPU whose toolchain has
/// none, and tells the plugin so. Also removes the host's profile flags from
/// device compiles.
void prepareOpenMpJobs(llvm::MutableArrayRef<Job> Jobs, const Command &Driver);

bool linksDeviceRuntime(const Job &Link);
/// Runs a link with Warpheat's device runtime, and reports each OpenMP
/// construct that the program uses and the runtime lacks.
llvm::Expected<int> linkWithDeviceRuntime(const Job &Link,
                                          const ScratchFolder &Scratch);

/// Returns the names of the regions that \p Device will compile, or none if
/// they cannot be found.
std::vector<std::string> regionsOf(const Job &Device, llvm::ArrayRef<Job> Jobs,
                                   const ScratchFolder &Scratch);

} // namespace warpheat

#endif
