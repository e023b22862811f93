// From the host's names for kernels and variables to the device's own. Needs
// the runtime's lock.

#ifndef WARPHEAT_CPU_CUDART_REGISTRY_H
#define WARPHEAT_CPU_CUDART_REGISTRY_H

#include "cpu/cudart/Device.h"

namespace warpheat::cpu {

/// Null if there is none.
const Program::Kernel *findKernel(Device &On, const void *Stub);
/// Empty if there is none.
llvm::MutableArrayRef<char> findVariable(Device &On, const void *Shadow);

/// The same for kernels that share their variables; null for no kernel.
const void *moduleOf(const void *Stub);

/// What the kernel was compiled for, such as 90.
unsigned computeCapabilityOf(const void *Stub);
/// What the devices claim: the newest that any code was compiled for.
unsigned deviceComputeCapability();

} // namespace warpheat::cpu

#endif
