#ifndef WARPHEAT_PASSES_OPENMP_REMAPOPENMP_H
#define WARPHEAT_PASSES_OPENMP_REMAPOPENMP_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace warpheat {

/// Gives each function with OpenMP constructs a correct coverage mapping.
/// Removes the mappings of host code from the device's module, and the reverse.
llvm::Error remapOpenMp(llvm::Module &M);

} // namespace warpheat

#endif
