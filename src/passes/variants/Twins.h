#ifndef WARPHEAT_PASSES_VARIANTS_TWINS_H
#define WARPHEAT_PASSES_VARIANTS_TWINS_H

#include "llvm/IR/Function.h"

namespace warpheat {

/// Takes from \p Twin the freedom to round as it likes. It comes before any
/// optimization of the copy.
void dropFastMath(llvm::Function &Twin);

/// Makes \p Twin, and its own copies of what it calls, round each operation by
/// itself. With \p ExactSums, it also adds floats atomically as integers.
void fixRounding(llvm::Function &Twin, bool ExactSums);

} // namespace warpheat

#endif
