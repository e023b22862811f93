#ifndef WARPHEAT_PASSES_COUNT_NEWMAPPING_H
#define WARPHEAT_PASSES_COUNT_NEWMAPPING_H

#include "passes/count/FunctionMapping.h"
#include "passes/count/SourceLines.h"

namespace warpheat {

/// Replaces the regions of \p F with regions built from its debug locations.
/// \p F must have counters. No regions are left if it has no code to map.
void rebuildMapping(llvm::Function &F, FunctionMapping &Mapping,
                    const SourceLines &Source);

} // namespace warpheat

#endif
