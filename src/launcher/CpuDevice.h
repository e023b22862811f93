#ifndef WARPHEAT_LAUNCHER_CPUDEVICE_H
#define WARPHEAT_LAUNCHER_CPUDEVICE_H

#include "launcher/Launcher.h"

namespace warpheat {

/// The CPU device may stop in the middle of a kernel, and counts that are in
/// registers then are lost. So for `cover`, threads add theirs at once.
/// This changes nothing for a GPU, or for OpenMP.
void chooseCountersForCpu(LaunchOptions &Options, const Command &Words);

/// NVML's library comes with the driver, and a program that needs it cannot
/// start without one. The CPU device has stubs for its functions, so between
/// these two flags the linker leaves the library out.
constexpr char BeforeNvml[] = "-Wl,--push-state,--as-needed";
constexpr char AfterNvml[] = "-Wl,--pop-state";
/// Returns true if this word of a link names NVML's library.
bool namesNvml(llvm::StringRef Word);

/// Returns the CPU device's library for the toolkit that \p Jobs use.
llvm::Expected<std::string> cpuLibraryOfJobs(llvm::ArrayRef<Job> Jobs);

/// The driver command whose jobs retargetToCpu takes.
Command commandForCpu(Command Words);

/// The CPU device links relocatable HIP itself, as it loads it. True if that
/// has changed \p Driver, whose \p Jobs must then be listed again.
bool deferDeviceLink(Command &Driver, llvm::ArrayRef<Job> Jobs);

/// Makes each GPU file's jobs put the device's bitcode in the object, where
/// the fat binary would be. Of several architectures, the newest is kept.
llvm::Error retargetToCpu(std::vector<Job> &Jobs);

} // namespace warpheat

#endif
