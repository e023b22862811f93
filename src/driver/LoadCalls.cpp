#include "driver/LoadCalls.h"

#include "driver/Driver.h"

using namespace warpheat::driver;

static auto imageAt(const void *Code, const void *Caller) {
  return [=] { return Image::inMemory(Code, Caller); };
}

static auto imageIn(const char *Path) {
  return [=] { return Path ? Image::inFile(Path) : std::nullopt; };
}

static int loadModule(void **Module, const auto &ReadImage, const auto &Load) {
  return onLoad({Module, Scope::OneContext, ReadImage, Load,
                 [](void **Handle, const void *Code) {
                   return CALL_REAL(cuModuleLoadData, Handle, Code);
                 }});
}

static int loadLibrary(void **Library, int *Options, void **Values,
                       unsigned Count, const auto &ReadImage,
                       const auto &Load) {
  return onLoad({Library, Scope::AllContexts, ReadImage, Load,
                 [=](void **Handle, const void *Code) {
                   return CALL_REAL(cuLibraryLoadData, Handle, Code, nullptr,
                                    nullptr, 0U, Options, Values, Count);
                 }});
}

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
DRIVER_ENTRY cuModuleLoad(void **Module, const char *Path) {
  return loadModule(Module, imageIn(Path),
                    [&] { return CALL_REAL(cuModuleLoad, Module, Path); });
}

DRIVER_ENTRY cuModuleLoadData(void **Module, const void *Code) {
  return loadModule(Module, imageAt(Code, __builtin_return_address(0)),
                    [&] { return CALL_REAL(cuModuleLoadData, Module, Code); });
}

DRIVER_ENTRY cuModuleLoadDataEx(void **Module, const void *Code, unsigned Count,
                                int *Options, void **Values) {
  return loadModule(Module, imageAt(Code, __builtin_return_address(0)), [&] {
    return CALL_REAL(cuModuleLoadDataEx, Module, Code, Count, Options, Values);
  });
}

DRIVER_ENTRY cuModuleLoadFatBinary(void **Module, const void *Code) {
  return loadModule(Module, imageAt(Code, __builtin_return_address(0)), [&] {
    return CALL_REAL(cuModuleLoadFatBinary, Module, Code);
  });
}

DRIVER_ENTRY cuLibraryLoadData(void **Library, const void *Code,
                               int *JitOptions, void **JitValues,
                               unsigned JitCount, int *Options, void **Values,
                               unsigned Count) {
  return loadLibrary(Library, Options, Values, Count,
                     imageAt(Code, __builtin_return_address(0)), [&] {
                       return CALL_REAL(cuLibraryLoadData, Library, Code,
                                        JitOptions, JitValues, JitCount,
                                        Options, Values, Count);
                     });
}

DRIVER_ENTRY cuLibraryLoadFromFile(void **Library, const char *Path,
                                   int *JitOptions, void **JitValues,
                                   unsigned JitCount, int *Options,
                                   void **Values, unsigned Count) {
  return loadLibrary(Library, Options, Values, Count, imageIn(Path), [&] {
    return CALL_REAL(cuLibraryLoadFromFile, Library, Path, JitOptions,
                     JitValues, JitCount, Options, Values, Count);
  });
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
