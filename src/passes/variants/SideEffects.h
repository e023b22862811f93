#ifndef WARPHEAT_PASSES_VARIANTS_SIDEEFFECTS_H
#define WARPHEAT_PASSES_VARIANTS_SIDEEFFECTS_H

#include "passes/target/GpuTarget.h"
#include "profile/KernelEffects.h"

namespace warpheat {

KernelEffects findEffects(llvm::Function &Kernel, const GpuTarget &Target);

} // namespace warpheat

#endif
