#ifndef WARPHEAT_PASSES_VARIANTS_SIDEEFFECTS_H
#define WARPHEAT_PASSES_VARIANTS_SIDEEFFECTS_H

#include "passes/target/GpuTarget.h"
#include "profile/KernelEffects.h"

namespace warpheat {

KernelEffects findEffects(llvm::Function &Kernel, const GpuTarget &Target);

/// Returns true if nothing is read through \p Pointer, and it is not passed on.
bool isOnlyWrittenThrough(const llvm::Value &Pointer);

} // namespace warpheat

#endif
