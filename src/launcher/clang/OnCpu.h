#ifndef WARPHEAT_LAUNCHER_CLANG_ONCPU_H
#define WARPHEAT_LAUNCHER_CLANG_ONCPU_H

#include "launcher/clang/Job.h"

namespace warpheat {

/// Returns the CPU device's library for the toolkit that \p Jobs use.
llvm::Expected<std::string> cpuLibraryOfJobs(llvm::ArrayRef<Job> Jobs);

/// Returns the driver command to use for the CPU device. Its jobs then go to
/// retargetToCpu.
Command commandForCpu(Command Words);

/// Removes the device link of relocatable HIP from \p Driver, since the CPU
/// device links that code as it loads it. Returns true if \p Driver changed,
/// and its \p Jobs must be listed again.
bool deferDeviceLink(Command &Driver, llvm::ArrayRef<Job> Jobs);

/// Makes each GPU file's jobs put the device bitcode in the object, in place of
/// the fat binary. If there are several architectures, only the newest is kept.
llvm::Error retargetToCpu(std::vector<Job> &Jobs);

} // namespace warpheat

#endif
