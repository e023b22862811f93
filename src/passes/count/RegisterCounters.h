#ifndef WARPHEAT_PASSES_COUNT_REGISTERCOUNTERS_H
#define WARPHEAT_PASSES_COUNT_REGISTERCOUNTERS_H

#include "counting/FieldLayout.h"
#include "passes/count/DeviceLibrary.h"
#include "passes/count/Placement.h"

namespace warpheat {

/// Makes each thread count in registers, and flush them when \p F returns.
/// The function's slots in the table start at \p FirstSlot.
void emitRegisterCounters(llvm::Function &F, const Placement &Placed,
                          const FieldLayout &Layout,
                          const DeviceLibrary &Library, uint64_t FirstSlot);

llvm::SmallVector<llvm::Instruction *> returnsOf(llvm::Function &F);

} // namespace warpheat

#endif
