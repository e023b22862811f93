#ifndef WARPHEAT_PASSES_USE_DIVERGENTBRANCHES_H
#define WARPHEAT_PASSES_USE_DIVERGENTBRANCHES_H

#include "llvm/IR/Module.h"

namespace warpheat {

/// Gives even weights to the weighted branches at \p Locations, each of which
/// is "FILENAME:LINE:COLUMN".
void evenOutBranches(llvm::Module &M, llvm::ArrayRef<std::string> Locations);

} // namespace warpheat

#endif
