// Variants of OpenMP's target regions.

#ifndef WARPHEAT_PASSES_OPENMP_REGIONS_H
#define WARPHEAT_PASSES_OPENMP_REGIONS_H

#include "passes/variants/BuildVariants.h"
#include "passes/variants/Draft.h"

namespace warpheat {

/// A kernel that libomptarget launches as it does \p Kernel.
llvm::Function &copyRegion(llvm::Function &Kernel, const llvm::Twine &Name);

/// All the steps for such a copy.
llvm::Error specializeRegion(Draft &Variant, const VariantJob &Job,
                             llvm::FunctionAnalysisManager &FAM);

} // namespace warpheat

#endif
