#ifndef WARPHEAT_TUNE_TIMER_OPENMPBACKEND_H
#define WARPHEAT_TUNE_TIMER_OPENMPBACKEND_H

#include "abi/OpenMpApi.h"

#include <dlfcn.h>

namespace warpheat {

/// Returns a function of libomptarget. The library is opened by name, since an
/// interpreter may have loaded it with RTLD_LOCAL.
template <typename Function> Function *inOmpTarget(const char *Name) {
  static void *Library = dlopen("libomptarget.so.22.1", RTLD_LAZY);
  return reinterpret_cast<Function *>(dlsym(Library, Name));
}

/// Rehearsals must know of each of the program's libraries, and of each launch.
void noteLibrary(const abi::openmp::Descriptor &Library);
void noteLaunch(const abi::openmp::KernelArguments &Arguments);

} // namespace warpheat

#endif
