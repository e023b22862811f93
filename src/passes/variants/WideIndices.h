#ifndef WARPHEAT_PASSES_VARIANTS_WIDEINDICES_H
#define WARPHEAT_PASSES_VARIANTS_WIDEINDICES_H

#include "llvm/IR/Function.h"

namespace warpheat {

/// Widens to 64 bits the arithmetic that the back end will widen in the generic
/// kernel. \p Copy must still have its promises that nothing overflows.
void widenAsBackEndWould(llvm::Function &Copy);

} // namespace warpheat

#endif
