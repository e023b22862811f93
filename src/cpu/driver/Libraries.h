#ifndef WARPHEAT_CPU_DRIVER_LIBRARIES_H
#define WARPHEAT_CPU_DRIVER_LIBRARIES_H

#include "cpu/driver/Api.h"

namespace warpheat::cpu {

/// Returns the function of a library's kernel, or any other handle unchanged.
CUfunction asFunction(CUfunction FunctionOrKernel);

#if CUDA_VERSION >= 12000
/// Returns the function's kernel handle, or null if it is not in a library.
CUkernel kernelOf(CUfunction Function);
#endif

} // namespace warpheat::cpu

#endif
