#ifndef WARPHEAT_PASSES_COUNT_LINEGAPS_H
#define WARPHEAT_PASSES_COUNT_LINEGAPS_H

#include "passes/count/CodeLines.h"
#include "passes/count/FunctionMapping.h"

namespace warpheat {

/// Returns a source file, given its number in the module's list of files.
using SourceReader = llvm::function_ref<const CodeLines &(unsigned File)>;

/// Adds the gaps that Clang leaves out. The regions' counts must be final.
void addMissingGaps(FunctionMapping &Mapping, SourceReader Read);

/// Returns the position of the first macro use that has statements among its
/// arguments. Clang gives such statements no regions.
std::optional<llvm::coverage::LineColPair>
findStatementsInMacro(const FunctionMapping &Mapping, const CodeLines &Source);

} // namespace warpheat

#endif
