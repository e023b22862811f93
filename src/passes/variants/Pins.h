#ifndef WARPHEAT_PASSES_VARIANTS_PINS_H
#define WARPHEAT_PASSES_VARIANTS_PINS_H

#include "passes/target/GpuTarget.h"

#include "llvm/IR/PassManager.h"

namespace warpheat {

/// Pins the operands of the shifts, divisions and casts that LLVM leaves
/// undefined for some values.
void pinUndefinedOperations(llvm::Function &F);

/// Pins the operands of the floating-point operations that a compiler may fold
/// to different bits than the GPU computes.
void pinFloatOperations(llvm::Function &F, const GpuTarget &Target);

/// Hides from LLVM where the value that is stored comes from.
void pinStoredValue(llvm::StoreInst &Store);

/// Returns true if \p Value is a pin, which is a call that returns its operand.
bool isPin(const llvm::Value &Value);
/// Returns what is behind any pins on \p Operand.
llvm::Value *unpinned(llvm::Value *Operand);

/// Counts the instructions other than pins, since most pins compile to nothing.
unsigned sizeWithoutPins(const llvm::BasicBlock &Block);

/// Removes the pins of each operation that is now proved to be safe. It belongs
/// among the peephole passes, and must not see a kernel that has yet to get its
/// assumptions.
struct ReleasePins : llvm::PassInfoMixin<ReleasePins> {
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &FAM);
};

/// Turns the pins that are left into code that a back end can compile. Call it
/// after the last optimization.
void lowerPins(llvm::Module &M, const GpuTarget &Target);

} // namespace warpheat

#endif
