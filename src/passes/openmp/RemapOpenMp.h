#ifndef WARPHEAT_PASSES_OPENMP_REMAPOPENMP_H
#define WARPHEAT_PASSES_OPENMP_REMAPOPENMP_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace warpheat {

/// Gives each function with OpenMP constructs a coverage mapping that is right,
/// and removes those of code that belongs to the other side.
llvm::Error remapOpenMp(llvm::Module &M);

} // namespace warpheat

#endif
