// Helpers for the libraries that are preloaded to intercept calls of HIP.

#ifndef WARPHEAT_ABI_HIPINTERPOSE_H
#define WARPHEAT_ABI_HIPINTERPOSE_H

#include "abi/HipApi.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

/// Gives HIP's own function to a preloaded function of the same name.
#define WARPHEAT_NEXT(Name)                                                    \
  [] {                                                                         \
    static void *Cache;                                                        \
    return reinterpret_cast<decltype(&(Name))>(                                \
        warpheat::abi::nextInHip(#Name, Cache));                               \
  }()

namespace warpheat::abi {

/// Returns HIP's definition of \p Name, and keeps it in \p Cache. An
/// interpreter loads its extensions, and so HIP, with RTLD_LOCAL. This makes
/// HIP's symbols global, which the preloaded library's other calls need too.
inline void *nextInHip(const char *Name, void *&Cache) {
  void *Function = __atomic_load_n(&Cache, __ATOMIC_RELAXED);
  Function = Function ? Function : dlsym(RTLD_NEXT, Name);
  for (const char *Library : abi::hip::Libraries)
    if (void *Hip =
            Function ? nullptr
                     : dlopen(Library, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL))
      Function = dlsym(Hip, Name);
  if (!Function) {
    (void)fprintf(stderr,
                  "warpheat: the program calls %s, but has not loaded HIP\n",
                  Name);
    abort();
  }
  __atomic_store_n(&Cache, Function, __ATOMIC_RELAXED);
  return Function;
}

} // namespace warpheat::abi

#endif
