// With the rest of the runtime, this makes the library to preload into a
// program that was not compiled through Warpheat, but loads code objects that
// were.

#include "abi/HipCalls.h"
#include "abi/HipInterpose.h"
#include "runtime/Dispatch.h"
#include "runtime/Hooks.h"
#include "runtime/LocalCounts.h"
#include "runtime/hip/CodeObjects.h"

using namespace warpheat::runtime;

/// The hooks call this too, since another library's constructor may load a
/// module before this one has run.
__attribute__((constructor)) static void startUp() {
  if (!hasPattern())
    __warpheat_register_v3(nullptr, nullptr, 0, "default_%m.profraw");
}

// NOLINTBEGIN(readability-identifier-naming)
#define EXPORT __attribute__((visibility("default")))

EXPORT int hipModuleLoad(void **Module, const char *Path) {
  startUp();
  const int Result = WARPHEAT_NEXT(hipModuleLoad)(Module, Path);
  if (Result == 0)
    findCountsInFile(*Module, Path);
  return Result;
}

EXPORT int hipModuleLoadData(void **Module, const void *Image) {
  startUp();
  const int Result = WARPHEAT_NEXT(hipModuleLoadData)(Module, Image);
  if (Result == 0)
    findCountsInImage(*Module, Image);
  return Result;
}

EXPORT int hipModuleLoadDataEx(void **Module, const void *Image,
                               unsigned NumOptions, void *Options,
                               void **Values) {
  startUp();
  const int Result = WARPHEAT_NEXT(hipModuleLoadDataEx)(
      Module, Image, NumOptions, Options, Values);
  if (Result == 0)
    findCountsInImage(*Module, Image);
  return Result;
}

EXPORT int hipModuleUnload(void *Module) {
  auto *Unload = WARPHEAT_NEXT(hipModuleUnload);
  beforeUnload(Module);
  return Unload(Module);
}

/// This does not take Process::Launching, which a hook in the caller may hold.
EXPORT int hipModuleLaunchKernel(void *Kernel, unsigned GridX, unsigned GridY,
                                 unsigned GridZ, unsigned BlockX,
                                 unsigned BlockY, unsigned BlockZ,
                                 unsigned SharedBytes, void *Stream,
                                 void **Arguments, void **Extra) {
  static os::Mutex OneAtATime;
  startUp();
  if (isContinuous())
    OneAtATime.lock();
  const int Result = WARPHEAT_NEXT(hipModuleLaunchKernel)(
      Kernel, GridX, GridY, GridZ, BlockX, BlockY, BlockZ, SharedBytes, Stream,
      Arguments, Extra);
  if (Result == 0)
    noteStarted(Stream);
  if (isContinuous())
    OneAtATime.unlock();
  return Result;
}
// NOLINTEND(readability-identifier-naming)
