#ifndef WARPHEAT_PASSES_COUNT_NEWMAPPING_H
#define WARPHEAT_PASSES_COUNT_NEWMAPPING_H

#include "passes/count/FunctionMapping.h"
#include "passes/count/SourceLines.h"

namespace warpheat {

/// Replaces the regions of \p F, which must have counters. None are left if it
/// has no code to map.
void mapAnew(llvm::Function &F, FunctionMapping &Mapping,
             const SourceLines &Source);

} // namespace warpheat

#endif
