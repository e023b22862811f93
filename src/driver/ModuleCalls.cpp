// The driver's calls that find or change something in loaded code.

#include "driver/Driver.h"
#include "driver/Job.h"
#include "driver/LoadCalls.h"
#include "driver/Modules.h"

using namespace warpheat::driver;

static bool hasJob() { return mode() != warpheat::abi::DriverMode::Off; }

static int andThen(int Status, const auto &Action) {
  return onSuccess(Status, [&] {
    if (hasJob())
      Action();
  });
}

int warpheat::driver::onLoad(const LoadCall &Call) {
  return andThen(Call.Load(), [&] {
    addModule(*Call.Handle, Call.Serves, Call.ReadImage());
  });
}

void warpheat::driver::beforeUnload(void *Handle) { removeModule(Handle); }

static void expose(const char *Variable) {
  if (!exposureOf(Variable).exchange(true) &&
      mode() == warpheat::abi::DriverMode::Survey)
    saveVariable(Variable);
}

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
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
