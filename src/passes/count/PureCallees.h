#ifndef WARPHEAT_PASSES_COUNT_PURECALLEES_H
#define WARPHEAT_PASSES_COUNT_PURECALLEES_H

#include "llvm/IR/Module.h"

namespace warpheat {

/// Moves markers out of pure functions that will not be inlined, to their
/// calls.
void keepCalleesPure(llvm::Module &M);

} // namespace warpheat

#endif
