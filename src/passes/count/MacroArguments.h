#ifndef WARPHEAT_PASSES_COUNT_MACROARGUMENTS_H
#define WARPHEAT_PASSES_COUNT_MACROARGUMENTS_H

#include "passes/count/LineGaps.h"

#include "llvm/ADT/SmallPtrSet.h"

namespace warpheat {

/// Maps each function that is written among a macro's arguments to that text,
/// and returns those functions. \p Files are the module's mapped files.
llvm::Expected<llvm::SmallPtrSet<const llvm::Function *, 4>>
remapMacroArguments(llvm::Module &M, llvm::ArrayRef<std::string> Files,
                    SourceReader Read);

} // namespace warpheat

#endif
