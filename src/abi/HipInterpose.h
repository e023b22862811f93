// For libraries that are preloaded, to stand before HIP.

#ifndef WARPHEAT_ABI_HIPINTERPOSE_H
#define WARPHEAT_ABI_HIPINTERPOSE_H

#include "abi/HipApi.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

/// HIP's own function, from a preloaded one of the same name.
#define WARPHEAT_NEXT(Name)                                                    \
  [] {                                                                         \
    static void *Known;                                                        \
    return reinterpret_cast<decltype(&(Name))>(                                \
        warpheat::abi::nextInHip(#Name, Known));                               \
  }()

namespace warpheat::abi {

/// An interpreter loads its extensions, and so HIP, out of others' sight. This
/// makes it seen, for the preloaded library's other calls too.
inline void *nextInHip(const char *Name, void *&Known) {
  void *Found = __atomic_load_n(&Known, __ATOMIC_RELAXED);
  Found = Found ? Found : dlsym(RTLD_NEXT, Name);
  for (const char *Library : abi::hip::Libraries)
    if (void *Hip =
            Found ? nullptr
                  : dlopen(Library, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL))
      Found = dlsym(Hip, Name);
  if (!Found) {
    (void)fprintf(stderr,
                  "warpheat: the program calls %s, but has not loaded HIP\n",
                  Name);
    abort();
  }
  __atomic_store_n(&Known, Found, __ATOMIC_RELAXED);
  return Found;
}

} // namespace warpheat::abi

#endif
