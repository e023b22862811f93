#ifndef WARPHEAT_CPU_DRIVER_FUNCTIONS_H
#define WARPHEAT_CPU_DRIVER_FUNCTIONS_H

#include "cpu/driver/Api.h"

namespace warpheat::cpu {

/// Points \p Arguments at a launch's arguments, which the program passed either
/// one by one in \p KernelParams, or in one buffer that \p Extra describes.
cudaError_t findArguments(CUfunction Function, void **KernelParams,
                          void **Extra,
                          llvm::SmallVectorImpl<void *> &Arguments);

} // namespace warpheat::cpu

#endif
