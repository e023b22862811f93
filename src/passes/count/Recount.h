#ifndef WARPHEAT_PASSES_COUNT_RECOUNT_H
#define WARPHEAT_PASSES_COUNT_RECOUNT_H

#include "passes/count/CodeLines.h"
#include "passes/count/TrueCounts.h"

namespace warpheat {

/// Gives the regions, branches and lines of a function their true counts.
/// \p FirstDoubt is where Clang's counts may start to be wrong even if every
/// call returns.
void recount(FunctionMapping &Mapping, TrueCounts &Counts,
             const CodeLines &Source, llvm::coverage::LineColPair FirstDoubt);

/// Returns where the instruction is, if that is in its function's own file.
std::optional<llvm::coverage::LineColPair>
positionOf(const llvm::Instruction &Step);

} // namespace warpheat

#endif
