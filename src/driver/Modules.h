// The modules and kernels that the program has loaded, by their driver handles.

#ifndef WARPHEAT_DRIVER_MODULES_H
#define WARPHEAT_DRIVER_MODULES_H

#include "driver/Image.h"
#include "driver/Instance.h"
#include "driver/Scope.h"

namespace warpheat::driver {

void addModule(void *Handle, Scope Serves, std::optional<Image> Code);
void addModuleOfLibrary(void *Module, void *Library);
void removeModule(void *Handle);

/// Notes a kernel that the program has looked up, and loads its variants.
void addKernel(void *Handle, Scope Serves, void *Module, const char *Symbol);
void addFunctionOfKernel(void *Function, void *Kernel);

/// Returns the kernel's instance in the current context, and loads it on first
/// use. Returns null if the job has nothing for that kernel.
Instance *findInstance(void *Handle);

void noteAttributeChange(void *Handle);
void noteCachePreference(void *Handle, int Preference);
/// Records that a kernel may be running from now on.
void noteLaunch();

} // namespace warpheat::driver

#endif
