// A library that is preloaded into a run with rehearsals. Rehearsals must know
// whether the program has threads of its own, so this library names each thread
// that a GPU's driver or tools start.

#include "tune/timer/ThreadNames.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>

static bool isInDriver(const void *Code) {
  static constexpr const char *Libraries[] = {
      "/libamdhip64.", "/libcuda.", "/libcupti.", "/libhsa-runtime64."};
  Dl_info Info = {};
  if (dladdr(Code, &Info) != 0 && Info.dli_fname)
    for (const char *Library : Libraries)
      if (strstr(Info.dli_fname, Library))
        return true;
  return false;
}

/// A thread starts with the name of the one that creates it.
// NOLINTBEGIN(misc-use-internal-linkage)
__attribute__((visibility("default"))) int
createThread(pthread_t *Thread, const pthread_attr_t *Attributes,
             void *(*Start)(void *), void *Argument) asm("pthread_create");
int createThread(pthread_t *Thread, const pthread_attr_t *Attributes,
                 void *(*Start)(void *), void *Argument) {
  auto *Create = reinterpret_cast<decltype(&pthread_create)>(
      dlsym(RTLD_NEXT, "pthread_create"));
  if (!isInDriver(reinterpret_cast<void *>(Start)))
    return Create(Thread, Attributes, Start, Argument);
  char Name[16] = "";
  prctl(PR_GET_NAME, Name);
  prctl(PR_SET_NAME, warpheat::DriverThreadName);
  const int Result = Create(Thread, Attributes, Start, Argument);
  prctl(PR_SET_NAME, Name);
  return Result;
}
// NOLINTEND(misc-use-internal-linkage)
