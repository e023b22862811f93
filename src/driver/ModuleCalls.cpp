// The driver's calls that load code, or that find or change something in it.

#include "driver/Driver.h"
#include "driver/Job.h"
#include "driver/Modules.h"

using namespace warpheat::driver;

/// Runs \p Action if the driver's call succeeded, and returns \p Status. errno
/// stays as the driver left it.
static int andThen(int Status, const auto &Action) {
  const int Error = errno;
  if (Status == 0 && mode() != warpheat::abi::DriverMode::Off)
    Action();
  errno = Error;
  return Status;
}

static int afterLoad(int Status, void **Handle, Scope Serves, const void *Code,
                     const void *Caller) {
  return andThen(Status, [&] {
    addModule(*Handle, Serves, Image::inMemory(Code, Caller));
  });
}

static void expose(const char *Variable) {
  if (!exposureOf(Variable).exchange(true) &&
      mode() == warpheat::abi::DriverMode::Survey)
    saveVariable(Variable);
}

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
DRIVER_ENTRY cuModuleLoad(void **Module, const char *Path) {
  return andThen(CALL_REAL(cuModuleLoad, Module, Path), [&] {
    addModule(*Module, Scope::OneContext, Image::inFile(Path));
  });
}

DRIVER_ENTRY cuModuleLoadData(void **Module, const void *Code) {
  return afterLoad(CALL_REAL(cuModuleLoadData, Module, Code), Module,
                   Scope::OneContext, Code, __builtin_return_address(0));
}

DRIVER_ENTRY cuModuleLoadDataEx(void **Module, const void *Code, unsigned Count,
                                int *Options, void **Values) {
  return afterLoad(
      CALL_REAL(cuModuleLoadDataEx, Module, Code, Count, Options, Values),
      Module, Scope::OneContext, Code, __builtin_return_address(0));
}

DRIVER_ENTRY cuModuleLoadFatBinary(void **Module, const void *Code) {
  return afterLoad(CALL_REAL(cuModuleLoadFatBinary, Module, Code), Module,
                   Scope::OneContext, Code, __builtin_return_address(0));
}

DRIVER_ENTRY cuLibraryLoadData(void **Library, const void *Code,
                               int *JitOptions, void **JitValues,
                               unsigned JitCount, int *Options, void **Values,
                               unsigned Count) {
  return afterLoad(CALL_REAL(cuLibraryLoadData, Library, Code, JitOptions,
                             JitValues, JitCount, Options, Values, Count),
                   Library, Scope::AllContexts, Code,
                   __builtin_return_address(0));
}

DRIVER_ENTRY cuLibraryLoadFromFile(void **Library, const char *Path,
                                   int *JitOptions, void **JitValues,
                                   unsigned JitCount, int *Options,
                                   void **Values, unsigned Count) {
  return andThen(
      CALL_REAL(cuLibraryLoadFromFile, Library, Path, JitOptions, JitValues,
                JitCount, Options, Values, Count),
      [&] { addModule(*Library, Scope::AllContexts, Image::inFile(Path)); });
}

// The handle is forgotten first, since another thread may be given it at once.
DRIVER_ENTRY cuModuleUnload(void *Module) {
  removeModule(Module);
  return CALL_REAL(cuModuleUnload, Module);
}

DRIVER_ENTRY cuLibraryUnload(void *Library) {
  removeModule(Library);
  return CALL_REAL(cuLibraryUnload, Library);
}

DRIVER_ENTRY cuLibraryGetModule(void **Module, void *Library) {
  return andThen(CALL_REAL(cuLibraryGetModule, Module, Library),
                 [&] { addModuleOfLibrary(*Module, Library); });
}

DRIVER_ENTRY cuModuleGetGlobal_v2(uint64_t *Address, size_t *Size, void *Module,
                                  const char *Name) {
  return andThen(CALL_REAL(cuModuleGetGlobal_v2, Address, Size, Module, Name),
                 [&] { expose(Name); });
}

DRIVER_ENTRY cuLibraryGetGlobal(uint64_t *Address, size_t *Size, void *Library,
                                const char *Name) {
  return andThen(CALL_REAL(cuLibraryGetGlobal, Address, Size, Library, Name),
                 [&] { expose(Name); });
}

DRIVER_ENTRY cuModuleGetFunction(void **Function, void *Module,
                                 const char *Symbol) {
  return andThen(CALL_REAL(cuModuleGetFunction, Function, Module, Symbol), [&] {
    addKernel(*Function, Scope::OneContext, Module, Symbol);
  });
}

DRIVER_ENTRY cuLibraryGetKernel(void **Kernel, void *Library,
                                const char *Symbol) {
  return andThen(CALL_REAL(cuLibraryGetKernel, Kernel, Library, Symbol), [&] {
    addKernel(*Kernel, Scope::AllContexts, Library, Symbol);
  });
}

DRIVER_ENTRY cuKernelGetFunction(void **Function, void *Kernel) {
  return andThen(CALL_REAL(cuKernelGetFunction, Function, Kernel),
                 [&] { addFunctionOfKernel(*Function, Kernel); });
}

// cudart loads a kernel into a second context with this call.
DRIVER_ENTRY cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *Blocks, void *Kernel, int Threads, size_t Shared, unsigned Flags) {
  return andThen(CALL_REAL(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
                           Blocks, Kernel, Threads, Shared, Flags),
                 [&] { findInstance(Kernel); });
}

DRIVER_ENTRY cuFuncSetAttribute(void *Function, int Attribute, int Value) {
  return andThen(CALL_REAL(cuFuncSetAttribute, Function, Attribute, Value),
                 [&] { noteAttributeChange(Function); });
}

DRIVER_ENTRY cuKernelSetAttribute(int Attribute, int Value, void *Kernel,
                                  int Device) {
  return andThen(
      CALL_REAL(cuKernelSetAttribute, Attribute, Value, Kernel, Device),
      [&] { noteAttributeChange(Kernel); });
}

DRIVER_ENTRY cuFuncSetCacheConfig(void *Function, int Preference) {
  return andThen(CALL_REAL(cuFuncSetCacheConfig, Function, Preference),
                 [&] { noteCachePreference(Function, Preference); });
}

DRIVER_ENTRY cuKernelSetCacheConfig(void *Kernel, int Preference, int Device) {
  return andThen(CALL_REAL(cuKernelSetCacheConfig, Kernel, Preference, Device),
                 [&] { noteCachePreference(Kernel, Preference); });
}
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)
