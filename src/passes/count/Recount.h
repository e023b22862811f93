#ifndef WARPHEAT_PASSES_COUNT_RECOUNT_H
#define WARPHEAT_PASSES_COUNT_RECOUNT_H

#include "passes/count/CodeLines.h"
#include "passes/count/TrueCounts.h"

namespace warpheat {

/// Gives the regions, branches and lines of a function their true counts.
/// \p UnreliableFrom is where Clang's counts may start to be wrong even if
/// every call returns.
void recount(FunctionMapping &Mapping, TrueCounts &Counts,
             const CodeLines &Source,
             llvm::coverage::LineColPair UnreliableFrom);

/// Returns the instruction's line and column, if it is in its function's own
/// file.
std::optional<llvm::coverage::LineColPair>
positionOf(const llvm::Instruction &Inst);

} // namespace warpheat

#endif
