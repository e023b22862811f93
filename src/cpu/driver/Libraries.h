#ifndef WARPHEAT_CPU_DRIVER_LIBRARIES_H
#define WARPHEAT_CPU_DRIVER_LIBRARIES_H

#include "cpu/driver/Api.h"

namespace warpheat::cpu {

/// Returns the function of a library's kernel, and any other handle as it is.
CUfunction asFunction(CUfunction FunctionOrKernel);

#if CUDA_VERSION >= 12000
/// Returns null unless the function is in a library.
CUkernel kernelOf(CUfunction Function);
#endif

} // namespace warpheat::cpu

#endif
