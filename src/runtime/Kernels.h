// The kernels of this executable or shared library, by their stubs.

#ifndef WARPHEAT_RUNTIME_KERNELS_H
#define WARPHEAT_RUNTIME_KERNELS_H

#include "abi/Rehearsal.h"
#include "runtime/System.h"

namespace warpheat::runtime {

/// Registers a kernel. Only one thread at a time may call this, but the other
/// functions need no lock.
void addKernel(abi::Kernel &Added);

/// Returns the kernel's record, or null if it has none.
abi::Kernel *findKernel(const void *Stub);
/// Iterates over the kernels in no particular order. It returns the first for
/// null, and null after the last.
abi::Kernel *nextKernel(const abi::Kernel *After = nullptr);

/// Makes each variant copy the generic kernel's attributes again before its
/// next launch.
void forgetPreparation(const abi::Kernel &Changed);

/// Returns true if `optimize` asks for rehearsals.
bool rehearses();

/// Prints what was launched, if WARPHEAT_LOG=launches. A null \p Chosen means
/// the generic kernel.
void logLaunch(const abi::Kernel &Launched, const abi::Variant *Chosen);

} // namespace warpheat::runtime

#endif
