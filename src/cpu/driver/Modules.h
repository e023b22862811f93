// Modules that a program loads through the driver. These functions need the
// runtime's lock.

#ifndef WARPHEAT_CPU_DRIVER_MODULES_H
#define WARPHEAT_CPU_DRIVER_MODULES_H

#include "cpu/driver/Api.h"

namespace warpheat::cpu {

/// A module's owner unloads it. A library's module outlives the reset of a
/// context.
enum class ModuleOwner : uint8_t { Context, Library };

/// Loads a fat binary, a cubin or PTX text. The size is read from the image
/// itself.
cudaError_t loadImage(Device &Dev, CUmodule *NewModule, const void *Image,
                      ModuleOwner Owner);
cudaError_t loadFile(Device &Dev, CUmodule *NewModule, const char *Path,
                     ModuleOwner Owner);
cudaError_t unloadModule(Device &Dev, CUmodule Module, ModuleOwner Owner);
cudaError_t unloadModulesOf(Device &Dev, CUcontext Context);

/// Returns the functions of a module that was loaded here.
llvm::ArrayRef<CUfunction> functionsOf(CUmodule Module);

} // namespace warpheat::cpu

#endif
