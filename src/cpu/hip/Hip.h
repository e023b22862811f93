// Most of HIP is CUDA's runtime under other names, error codes included. This
// folder has the rest.

#ifndef WARPHEAT_CPU_HIP_HIP_H
#define WARPHEAT_CPU_HIP_HIP_H

#include "abi/HipApi.h"
#include "cpu/cudart/Device.h"

namespace warpheat::cpu::hip {

/// Returns the function for a HIP call that cannot be passed to the CUDA call
/// of the same name, or null.
void *findSpecificCall(llvm::StringRef Name);

// Properties.cpp
cudaError_t getAttribute(int *Result, int Attribute, int Ordinal);
cudaError_t getProperties5(char *Properties, int Ordinal);
cudaError_t getProperties6(char *Properties, int Ordinal);
cudaError_t getName(char *Name, int Capacity, int Ordinal);

// Modules.cpp
int loadModule(void **Module, const char *Path);
int loadModuleData(void **Module, const char *Image);
int unloadModule(void *Module);
int getFunction(const void **Kernel, void *Module, const char *Name);
int getGlobal(void **Address, size_t *Size, void *Module, const char *Name);
int launchFunction(const void *Kernel, unsigned GridX, unsigned GridY,
                   unsigned GridZ, unsigned BlockX, unsigned BlockY,
                   unsigned BlockZ, unsigned SharedBytes, cudaStream_t Stream,
                   void **Arguments, void **Extra);

} // namespace warpheat::cpu::hip

#endif
