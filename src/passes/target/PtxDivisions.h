#ifndef WARPHEAT_PASSES_TARGET_PTXDIVISIONS_H
#define WARPHEAT_PASSES_TARGET_PTXDIVISIONS_H

#include "llvm/IR/Instruction.h"
#include "llvm/IR/PassManager.h"

namespace warpheat {

/// Turns PTX's integer divisions by a constant into LLVM's.
struct ExpandPtxDivisions : llvm::PassInfoMixin<ExpandPtxDivisions> {
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &FAM);
};

struct IntegerDivision {
  llvm::Value *Dividend;
  llvm::Value *Divisor;
  bool IsRemainder;
  bool IsSigned = false;
};

/// Returns the operands of a division or remainder, in LLVM IR or inline PTX.
std::optional<IntegerDivision> integerDivision(const llvm::Value &Val);

/// Returns true for an integer division or remainder in inline PTX, whose
/// divisor is the call's last argument.
bool isPtxIntegerDivision(const llvm::Instruction &Inst);

/// Hides the constant divisors of the divisions that are left, which are 0 or
/// -1, from ptxas. Call it after the last optimization.
void hideUndefinedDivisors(llvm::Function &F);

} // namespace warpheat

#endif
