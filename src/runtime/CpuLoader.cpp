// The only part of the CPU device that is linked into a program built for it.

#include "abi/CpuImage.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

void *__warpheat_cpu_find(const char *Library, const char *Name) {
  static void *Loaded;
  void *Entry = __atomic_load_n(&Loaded, __ATOMIC_ACQUIRE);
  if (!Entry) {
    void *Handle = dlopen(Library, RTLD_NOW | RTLD_NODELETE);
    Entry = Handle ? dlsym(Handle, "__warpheat_cpu_entry") : nullptr;
    if (!Entry) {
      (void)fprintf(
          stderr,
          "warpheat: cannot load the CPU device: %s; build the program again "
          "with the Warpheat of this machine\n",
          dlerror());
      _Exit(EXIT_FAILURE);
    }
    __atomic_store_n(&Loaded, Entry, __ATOMIC_RELEASE);
  }
  return reinterpret_cast<decltype(&__warpheat_cpu_entry)>(Entry)(Library,
                                                                  Name);
}

void __warpheat_cpu_displaced() {
  (void)fputs("warpheat: the real CUDA runtime was linked in place of the CPU "
              "device's; put cudart after the CUDA objects on the link line\n",
              stderr);
  _Exit(EXIT_FAILURE);
}
