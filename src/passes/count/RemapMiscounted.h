#ifndef WARPHEAT_PASSES_COUNT_REMAPMISCOUNTED_H
#define WARPHEAT_PASSES_COUNT_REMAPMISCOUNTED_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace warpheat {

/// Corrects each function's coverage mapping where Clang's would show lines as
/// run that did not, or the reverse.
llvm::Error remapMiscounted(llvm::Module &M);

} // namespace warpheat

#endif
