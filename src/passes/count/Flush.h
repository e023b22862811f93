#ifndef WARPHEAT_PASSES_COUNT_FLUSH_H
#define WARPHEAT_PASSES_COUNT_FLUSH_H

#include "counting/FieldLayout.h"
#include "passes/count/DeviceLibrary.h"

namespace warpheat {

/// Emits code that adds a thread's \p Words to the table, from \p FirstSlot on.
void emitFlush(llvm::Instruction *Before, const DeviceLibrary &Library,
               const FieldLayout &Layout, llvm::ArrayRef<llvm::Value *> Words,
               uint64_t FirstSlot);

} // namespace warpheat

#endif
