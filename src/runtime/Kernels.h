// The kernels of this executable or shared library, by their stubs.

#ifndef WARPHEAT_RUNTIME_KERNELS_H
#define WARPHEAT_RUNTIME_KERNELS_H

#include "abi/Rehearsal.h"
#include "runtime/System.h"

namespace warpheat::runtime {

/// One thread at a time may call this. The other calls need no lock.
void addKernel(abi::Kernel &Added);

/// Null if it has no record.
abi::Kernel *findKernel(const void *Stub);
/// In no order: the first after null, and null after the last.
abi::Kernel *nextKernel(const abi::Kernel *After = nullptr);

/// Makes each variant take the generic kernel's attributes anew.
void forgetPreparation(const abi::Kernel &Changed);

/// True if `optimize` asks for rehearsals.
bool rehearses();

/// With WARPHEAT_LOG=launches, says what was launched; null for the generic
/// kernel.
void logLaunch(const abi::Kernel &Launched, const abi::Variant *Taken);

} // namespace warpheat::runtime

#endif
