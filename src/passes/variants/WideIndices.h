#ifndef WARPHEAT_PASSES_VARIANTS_WIDEINDICES_H
#define WARPHEAT_PASSES_VARIANTS_WIDEINDICES_H

#include "llvm/IR/Function.h"

namespace warpheat {

/// Does in 64 bits the arithmetic that the back end will do so for the generic
/// kernel. \p Copy must still have its promises that nothing overflows.
void widenAsBackEndWould(llvm::Function &Copy);

} // namespace warpheat

#endif
