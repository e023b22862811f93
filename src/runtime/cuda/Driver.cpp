#include "runtime/cuda/Driver.h"

#include "abi/CpuImage.h"

#include <dlfcn.h>

// Older C libraries have these only in libdl, which a program need not link.
#pragma weak dlopen
#pragma weak dlsym
// Only a program for the CPU device has it.
#pragma weak __warpheat_cpu_driver

namespace warpheat::runtime::backend {

void *findInLoaded(const char *Path, const char *Name) {
  void *Library = dlopen ? dlopen(Path, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  return Library ? dlsym(Library, Name) : nullptr;
}

void *findInDriver(const char *Name) {
  return __warpheat_cpu_driver ? __warpheat_cpu_driver(Name)
                               : findInLoaded("libcuda.so.1", Name);
}

} // namespace warpheat::runtime::backend
