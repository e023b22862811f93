#ifndef WARPHEAT_PASSES_COUNT_LINEGAPS_H
#define WARPHEAT_PASSES_COUNT_LINEGAPS_H

#include "passes/count/CodeLines.h"
#include "passes/count/FunctionMapping.h"

namespace warpheat {

/// Returns a source, by its number in the module's list.
using SourceReader = llvm::function_ref<const CodeLines &(unsigned File)>;

/// Adds the gaps that Clang leaves out. The regions' counts must be final.
void addMissingGaps(FunctionMapping &Mapping, SourceReader Read);

/// Returns where the first macro is used that has statements among its
/// arguments. Clang gives those no regions.
std::optional<llvm::coverage::LineColPair>
findStatementsInMacro(const FunctionMapping &Mapping, const CodeLines &Source);

} // namespace warpheat

#endif
