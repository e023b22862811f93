#ifndef WARPHEAT_LAUNCHER_CLANG_ONCPU_H
#define WARPHEAT_LAUNCHER_CLANG_ONCPU_H

#include "launcher/clang/Job.h"

namespace warpheat {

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
