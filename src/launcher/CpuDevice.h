#ifndef WARPHEAT_LAUNCHER_CPUDEVICE_H
#define WARPHEAT_LAUNCHER_CPUDEVICE_H

#include "launcher/Job.h"

namespace warpheat {

/// The driver command whose jobs retargetToCpu takes.
Command commandForCpu(Command Words);

/// Makes each CUDA file's jobs put the device's bitcode in the object, where
/// the fat binary would be. Of several architectures, the newest is kept.
llvm::Error retargetToCpu(std::vector<Job> &Jobs);

} // namespace warpheat

#endif
