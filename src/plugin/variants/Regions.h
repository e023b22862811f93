// Variants of OpenMP's target regions.

#ifndef WARPHEAT_PLUGIN_VARIANTS_REGIONS_H
#define WARPHEAT_PLUGIN_VARIANTS_REGIONS_H

#include "plugin/variants/BuildVariants.h"
#include "plugin/variants/Draft.h"

namespace warpheat {

/// A kernel that libomptarget launches as it does \p Kernel.
llvm::Function &copyRegion(llvm::Function &Kernel, const llvm::Twine &Name);

/// All the steps for such a copy.
llvm::Error specializeRegion(Draft &Variant, const VariantJob &Job,
                             llvm::FunctionAnalysisManager &FAM);

} // namespace warpheat

#endif
