#ifndef WARPHEAT_PASSES_USE_DIVERGENTBRANCHES_H
#define WARPHEAT_PASSES_USE_DIVERGENTBRANCHES_H

#include "llvm/IR/Module.h"

namespace warpheat {

/// Gives even weights to the weighted branches at \p Locations, which are lines
/// of "FILENAME:LINE:COLUMN".
void evenOutBranches(llvm::Module &M, llvm::StringRef Locations);

} // namespace warpheat

#endif
