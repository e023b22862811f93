#include "runtime/cuda/Driver.h"

#include "abi/CpuImage.h"
#include "runtime/System.h"

// Only a program for the CPU device has it.
#pragma weak __warpheat_cpu_driver

namespace warpheat::runtime::backend {

bool isOnCpu() { return __warpheat_cpu_driver; }

void *findInDriver(const char *Name) {
  return __warpheat_cpu_driver ? __warpheat_cpu_driver(Name)
                               : os::findInLoaded("libcuda.so.1", Name);
}

} // namespace warpheat::runtime::backend
