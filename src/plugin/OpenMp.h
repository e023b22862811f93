// What OpenMP's modules need that CUDA's and HIP's do not.

#ifndef WARPHEAT_PLUGIN_OPENMP_H
#define WARPHEAT_PLUGIN_OPENMP_H

#include "llvm/IR/IRBuilder.h"

namespace warpheat {

/// Defines the variable that points to the manifest: on the device, and as an
/// offload entry on the host.
void addOpenMpSymbol(llvm::Module &M, llvm::StringRef Name);

/// The kernel of a target region, on any device.
bool isRegionKernel(const llvm::Function &F);
/// Where a GPU's kernel starts the device runtime; or null.
llvm::CallBase *findTargetInit(llvm::Function &Kernel);

/// Moves a kernel's first front-end counter to where workers do not pass it.
void countEntryAfterInit(llvm::Function &Kernel);

/// True if some threads that run \p F may only mirror their team's first.
bool mayBeMirrored(llvm::Function &F);
/// For such a function: false in those threads.
llvm::Value *emitIsOwnThread(llvm::IRBuilderBase &B);

} // namespace warpheat

#endif
