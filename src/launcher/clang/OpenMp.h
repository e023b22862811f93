#ifndef WARPHEAT_LAUNCHER_CLANG_OPENMP_H
#define WARPHEAT_LAUNCHER_CLANG_OPENMP_H

#include "launcher/clang/Job.h"
#include "support/Files.h"

namespace warpheat {

/// True if the command compiles or links OpenMP for some device.
bool offloadsOpenMp(const Command &Words);
/// Empty unless it names libomptarget's host device, and no other.
std::string hostDeviceIn(const Command &Words);
/// The same command for that device, which is OpenMP's CPU device.
Command commandForHostDevice(const Command &Words);

/// Has the driver leave NVIDIA's code as bitcode until the link, if the device
/// runtime or a profile needs that. False if it changed nothing.
bool deferCodeGeneration(Command &Driver, llvm::ArrayRef<Job> Jobs,
                         bool Profiles);
/// Adds the device runtime to the link, and tells the plugin, for each GPU that
/// the toolchain has none for. Takes back the host's profile flags from device
/// compiles.
void prepareOpenMpJobs(llvm::MutableArrayRef<Job> Jobs, const Command &Driver);

bool linksDeviceRuntime(const Job &Step);
/// Runs such a link, and says which construct it failed for, if one is lacking.
llvm::Expected<int> linkWithDeviceRuntime(const Job &Link,
                                          const ScratchFolder &Scratch);

/// The names of the regions that \p Device will compile; none if that fails.
std::vector<std::string> regionsOf(const Job &Device, llvm::ArrayRef<Job> Jobs,
                                   const ScratchFolder &Scratch);

} // namespace warpheat

#endif
