#ifndef WARPHEAT_PASSES_VARIANTS_TWINS_H
#define WARPHEAT_PASSES_VARIANTS_TWINS_H

#include "llvm/IR/Function.h"

namespace warpheat {

class ProgrammingModel;

/// Removes the flags that let the compiler change how \p Twin rounds. Call it
/// before any optimization of the copy.
void dropFastMath(llvm::Function &Twin);

/// Makes \p Twin, and its own copies of what it calls, round each operation
/// separately. With \p ExactSums, it also adds floats atomically as integers.
void fixRounding(llvm::Function &Twin, const ProgrammingModel &Model,
                 bool ExactSums);

} // namespace warpheat

#endif
