// Maps the host's stubs and shadow variables to the device's kernels and
// variables. These functions need the runtime's lock.

#ifndef WARPHEAT_CPU_CUDART_REGISTRY_H
#define WARPHEAT_CPU_CUDART_REGISTRY_H

#include "cpu/cudart/Device.h"

namespace warpheat::cpu {

/// Returns the kernel for a stub, compiled on first use, or null.
const Program::Kernel *findKernel(Device &Dev, const void *Stub);
/// Returns the variable's bytes, which are empty if there is no such variable.
llvm::MutableArrayRef<char> findVariable(Device &Dev, const void *Shadow);
/// Returns true if the device has loaded the code that defines the variable.
bool isLoaded(const Device &Dev, const void *Shadow);

/// Makes the device variable \p Name point to \p Address once its code is
/// loaded.
void addManaged(void *Handle, llvm::StringRef Name, void *Address);

// The next functions handle modules that the program loads at run time.
/// Adds a module and returns its handle. Each of \p Codes is HIP bitcode, or
/// PTX for the given compute capability, and they are linked together.
void *addModule(llvm::ArrayRef<llvm::StringRef> Codes,
                unsigned ComputeCapability = 0);
/// Returns false for a module that was removed, and for any other address.
bool isModule(const void *Handle);
void removeModule(Device &Dev, void *Handle);
/// Returns a stub for a kernel that the module has, without compiling it.
const void *stubFor(void *Handle, llvm::StringRef Name);
/// Compiles the module's kernel \p Name and returns its stub, or null.
const void *addKernelOf(Device &Dev, void *Handle, llvm::StringRef Name);
llvm::MutableArrayRef<char> findVariableOf(Device &Dev, void *Handle,
                                           llvm::StringRef Name);

/// Returns the first HIP image that has a function, or null.
const Image *firstHipImage();

/// Returns the kernel's module, or null if \p Stub is not a kernel. Kernels
/// that share their variables have the same module.
const void *moduleOf(const void *Stub);

/// Returns the kernel's mangled name.
const char *nameOf(const void *Stub);
/// Returns true once any device has compiled the kernel.
bool isCompiled(const void *Stub);

/// Returns the compute capability that the kernel was compiled for, such as 90.
unsigned computeCapabilityOf(const void *Stub);
/// Returns the compute capability that the devices report: the newest that any
/// registered code was compiled for.
unsigned deviceComputeCapability();

} // namespace warpheat::cpu

#endif
