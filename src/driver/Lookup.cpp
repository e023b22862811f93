// cudart looks up only cuGetProcAddress by name, and gets all other functions
// of the driver from it.

#include "abi/ModuleTable.h"
#include "driver/Driver.h"

#include <dlfcn.h>

using namespace warpheat;

void *runtime::backend::findInDriver(const char *Name) {
  static void *Real = dlopen(abi::RealDriverName, RTLD_LAZY | RTLD_NOLOAD);
  return Real ? dlsym(Real, Name) : nullptr;
}

/// Finds this library's function if it has one, and else the real driver's.
static void *findHere(const char *Name) {
  static void *Self = [] {
    Dl_info Info = {};
    dladdr(reinterpret_cast<void *>(findHere), &Info);
    return dlopen(Info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  }();
  return dlsym(Self, Name);
}

/// Replaces \p Function with this library's version, if it has one. The driver
/// returns one of the versions that it exports. A version that is newer than
/// this library has another symbol, and so is left alone.
static int substitute(int Status, const std::string &Name, void **Function) {
  for (const char *Suffix : {"", "_v2", "_ptsz"})
    if (const std::string Symbol = Name + Suffix;
        Status == 0 && *Function &&
        *Function == runtime::backend::findInDriver(Symbol.c_str()))
      *Function = findHere(Symbol.c_str());
  // The program must not find the error of a look-up that it never made.
  dlerror();
  return Status;
}

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
DRIVER_ENTRY cuGetProcAddress(const char *Name, void **Function, int Version,
                              uint64_t Flags) {
  return substitute(CALL_REAL(cuGetProcAddress, Name, Function, Version, Flags),
                    Name ? Name : "", Function);
}

DRIVER_ENTRY cuGetProcAddress_v2(const char *Name, void **Function, int Version,
                                 uint64_t Flags, int *Outcome) {
  return substitute(
      CALL_REAL(cuGetProcAddress_v2, Name, Function, Version, Flags, Outcome),
      Name ? Name : "", Function);
}
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)
