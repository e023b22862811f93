#include "driver/LoadCalls.h"

#include "driver/Driver.h"

using namespace warpheat::driver;

static int noteLoad(int Status, void **Handle, Scope Serves, const void *Code,
                    const void *Caller) {
  return onSuccess(Status, [&] { afterLoad(*Handle, Serves, Code, Caller); });
}

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
DRIVER_ENTRY cuModuleLoad(void **Module, const char *Path) {
  return onSuccess(CALL_REAL(cuModuleLoad, Module, Path),
                   [&] { afterFileLoad(*Module, Scope::OneContext, Path); });
}

DRIVER_ENTRY cuModuleLoadData(void **Module, const void *Code) {
  return noteLoad(CALL_REAL(cuModuleLoadData, Module, Code), Module,
                  Scope::OneContext, Code, __builtin_return_address(0));
}

DRIVER_ENTRY cuModuleLoadDataEx(void **Module, const void *Code, unsigned Count,
                                int *Options, void **Values) {
  return noteLoad(
      CALL_REAL(cuModuleLoadDataEx, Module, Code, Count, Options, Values),
      Module, Scope::OneContext, Code, __builtin_return_address(0));
}

DRIVER_ENTRY cuModuleLoadFatBinary(void **Module, const void *Code) {
  return noteLoad(CALL_REAL(cuModuleLoadFatBinary, Module, Code), Module,
                  Scope::OneContext, Code, __builtin_return_address(0));
}

DRIVER_ENTRY cuLibraryLoadData(void **Library, const void *Code,
                               int *JitOptions, void **JitValues,
                               unsigned JitCount, int *Options, void **Values,
                               unsigned Count) {
  return noteLoad(CALL_REAL(cuLibraryLoadData, Library, Code, JitOptions,
                            JitValues, JitCount, Options, Values, Count),
                  Library, Scope::AllContexts, Code,
                  __builtin_return_address(0));
}

DRIVER_ENTRY cuLibraryLoadFromFile(void **Library, const char *Path,
                                   int *JitOptions, void **JitValues,
                                   unsigned JitCount, int *Options,
                                   void **Values, unsigned Count) {
  return onSuccess(CALL_REAL(cuLibraryLoadFromFile, Library, Path, JitOptions,
                             JitValues, JitCount, Options, Values, Count),
                   [&] { afterFileLoad(*Library, Scope::AllContexts, Path); });
}

DRIVER_ENTRY cuModuleUnload(void *Module) {
  beforeUnload(Module);
  return CALL_REAL(cuModuleUnload, Module);
}

DRIVER_ENTRY cuLibraryUnload(void *Library) {
  beforeUnload(Library);
  return CALL_REAL(cuLibraryUnload, Library);
}
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)
