// What the program has loaded, by the handles that the driver gave it.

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

/// Returns the kernel's instance in the current context, which it loads at
/// first; or null if the job has nothing for that kernel.
Instance *findInstance(void *Handle);

void noteAttributeChange(void *Handle);
void noteCachePreference(void *Handle, int Preference);
/// From now on a kernel may be running.
void noteLaunch();

} // namespace warpheat::driver

#endif
