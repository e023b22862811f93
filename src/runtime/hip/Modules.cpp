// The plugin redirects the program's calls that load and unload code here.

#include "abi/HipCalls.h"
#include "runtime/Dispatch.h"
#include "runtime/Hooks.h"
#include "runtime/hip/CodeObjects.h"

using namespace warpheat::runtime;

// NOLINTBEGIN(misc-use-internal-linkage): the plugin calls these by name.
extern "C" {

int __warpheat_hipModuleLoad(void **Module, const char *Path) {
  const int Result = hipModuleLoad(Module, Path);
  if (Result == 0)
    findCountsInFile(*Module, Path);
  return Result;
}

int __warpheat_hipModuleLoadData(void **Module, const void *Image) {
  const int Result = hipModuleLoadData(Module, Image);
  if (Result == 0)
    findCountsInImage(*Module, Image);
  return Result;
}

int __warpheat_hipModuleLoadDataEx(void **Module, const void *Image,
                                   unsigned NumOptions, void *Options,
                                   void **Values) {
  const int Result =
      hipModuleLoadDataEx(Module, Image, NumOptions, Options, Values);
  if (Result == 0)
    findCountsInImage(*Module, Image);
  return Result;
}

int __warpheat_hipModuleUnload(void *Module) {
  beforeUnload(Module);
  return hipModuleUnload(Module);
}
}
// NOLINTEND(misc-use-internal-linkage)
