#ifndef WARPHEAT_PASSES_VARIANTS_COPYKERNEL_H
#define WARPHEAT_PASSES_VARIANTS_COPYKERNEL_H

#include "passes/target/GpuTarget.h"

namespace warpheat {

/// Adds a copy of a kernel to the end of its module, with one more argument.
llvm::Function &copyKernel(llvm::Function &Kernel, const llvm::Twine &Name,
                           const GpuTarget &Target);

/// Copies a kernel and its callees from another compile of the same source, to
/// work on the variables of \p Into. Returns null if the variables do not
/// match.
llvm::Function *importKernel(llvm::Function &Kernel, llvm::Module &Into,
                             const GpuTarget &Target);

/// Adds to \p Into an internal variable with the type of \p Shared.
llvm::GlobalVariable *copyShared(const llvm::GlobalVariable &Shared,
                                 llvm::Module &Into);

} // namespace warpheat

#endif
