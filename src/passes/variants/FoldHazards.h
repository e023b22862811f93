#ifndef WARPHEAT_PASSES_VARIANTS_FOLDHAZARDS_H
#define WARPHEAT_PASSES_VARIANTS_FOLDHAZARDS_H

#include "passes/variants/Draft.h"

namespace warpheat {

/// What is about to take the place of each value.
using FixedValues = llvm::MapVector<llvm::Value *, llvm::Constant *>;

/// Keeps those constants from the operations that a compiler would work out
/// differently from the GPU. \p NotNegative is an i32 that no compiler knows to
/// be so. Returns all the values that are then known.
FixedValues hideFromFolding(Draft &Variant, const FixedValues &Fixed,
                            llvm::Value &NotNegative);

/// Replaces one operand with the same value, which no compiler can tell.
void hideOperand(llvm::Use &Operand, llvm::Value &NotNegative);

} // namespace warpheat

#endif
