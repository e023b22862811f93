// From the host's names for kernels and variables to the device's own. Needs
// the runtime's lock.

#ifndef WARPHEAT_CPU_CUDART_REGISTRY_H
#define WARPHEAT_CPU_CUDART_REGISTRY_H

#include "cpu/cudart/Device.h"

namespace warpheat::cpu {

/// Null if there is none.
const Program::Kernel *findKernel(Device &Dev, const void *Stub);
/// Empty if there is none.
llvm::MutableArrayRef<char> findVariable(Device &Dev, const void *Shadow);
/// Returns true if the device has loaded the code that defines the variable.
bool isLoaded(const Device &Dev, const void *Shadow);

/// The device variable of that name is to hold \p Address.
void addManaged(void *Handle, llvm::StringRef Name, void *Address);

// Code that the program loads as it runs. These take the handle that it gets.
/// The code is HIP's bitcode, or PTX for the given compute capability.
/// Several pieces are linked.
void *addModule(llvm::ArrayRef<llvm::StringRef> Codes,
                unsigned ComputeCapability = 0);
/// Returns false for a module that was removed, and for any other address.
bool isModule(const void *Handle);
void removeModule(Device &Dev, void *Handle);
/// Returns a stub for a kernel that the module has, without compiling it.
const void *stubFor(void *Handle, llvm::StringRef Name);
/// Returns what serves as the kernel's stub, or null.
const void *addKernelOf(Device &Dev, void *Handle, llvm::StringRef Name);
llvm::MutableArrayRef<char> findVariableOf(Device &Dev, void *Handle,
                                           llvm::StringRef Name);

/// The first with a function; or null.
const Image *firstHipImage();

/// The same for kernels that share their variables; null for no kernel.
const void *moduleOf(const void *Stub);

/// Returns the kernel's mangled name.
const char *nameOf(const void *Stub);
/// Returns true once any device has compiled the kernel.
bool isCompiled(const void *Stub);

/// What the kernel was compiled for, such as 90.
unsigned computeCapabilityOf(const void *Stub);
/// What the devices claim: the newest that any code was compiled for.
unsigned deviceComputeCapability();

} // namespace warpheat::cpu

#endif
