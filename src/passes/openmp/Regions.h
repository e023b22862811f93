// Variants of OpenMP's target regions.

#ifndef WARPHEAT_PASSES_OPENMP_REGIONS_H
#define WARPHEAT_PASSES_OPENMP_REGIONS_H

#include "passes/variants/BuildVariants.h"
#include "passes/variants/Draft.h"

namespace warpheat {

/// Returns a copy of \p Kernel that libomptarget can launch in the same way.
llvm::Function &copyRegion(llvm::Function &Kernel, const llvm::Twine &Name);

/// Turns such a copy into the variant, or declines.
llvm::Error specializeRegion(Draft &Variant, const VariantJob &Job,
                             llvm::FunctionAnalysisManager &FAM);

} // namespace warpheat

#endif
