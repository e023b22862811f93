// Weak definitions of the functions in cuda.h, for libcuda.so.1. Without them
// the loader would end the program at an unsupported call, and its counts would
// be lost. Forwarders.cpp overrides those that are supported.

#include <atomic>
#include <cstdio>
#include <cstring>
#include <dlfcn.h>

/// NVRTC and nvJitLink ask for the driver's cache of compiled code, and work
/// without it.
static bool isInCompiler(const void *Address) {
  Dl_info Info = {};
  return dladdr(Address, &Info) != 0 &&
         (std::strstr(Info.dli_fname, "libnvrtc") ||
          std::strstr(Info.dli_fname, "libnvJitLink"));
}

static int failUnsupported(const char *Name, const void *Caller,
                           std::atomic_flag &WasReported) {
  constexpr int NotSupported = 801;
  if (!isInCompiler(Caller) && !WasReported.test_and_set())
    (void)std::fprintf(
        stderr, "warpheat: the CPU device does not support the driver's %s\n",
        Name);
  return NotSupported;
}

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
#define DECLARED(Name)                                                         \
  extern "C" __attribute__((weak, visibility("default"))) int Name() {         \
    static std::atomic_flag WasReported;                                       \
    return failUnsupported(#Name, __builtin_return_address(0), WasReported);   \
  }
#include "DriverFunctions.def"
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)
