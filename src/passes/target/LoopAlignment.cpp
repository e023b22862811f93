// nvcc turns `a[i]` in a loop into a pointer that advances, and often starts it
// in the middle of the unrolled body: [p-8], [p-4], [p], [p+4], p += 16. LLVM's
// own inference loses `a`'s alignment there, and so makes no wide loads. Scalar
// evolution sees a + 16*n in the first of those addresses.

#include "passes/target/LoopAlignment.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace warpheat {

/// No access is wider than 16 bytes.
static constexpr unsigned MaxAlignmentBits = 4;

/// Returns how many low bits of \p Address are known to be zero. A cast to
/// another address space keeps those bits, which scalar evolution does not
/// know.
static unsigned zeroBitsOf(Value *Address, ScalarEvolution &Evolution) {
  const SCEV *Expr = Evolution.getSCEV(Address);
  const auto *Base = dyn_cast<SCEVUnknown>(Evolution.getPointerBase(Expr));
  auto *Cast =
      Base ? dyn_cast<AddrSpaceCastOperator>(Base->getValue()) : nullptr;
  if (!Cast)
    return Evolution.getMinTrailingZeros(Expr);
  return std::min(
      zeroBitsOf(Cast->getPointerOperand(), Evolution),
      Evolution.getMinTrailingZeros(Evolution.removePointerBase(Expr)));
}

PreservedAnalyses AlignLoopAccesses::run(Function &F,
                                         FunctionAnalysisManager &FAM) {
  auto &Evolution = FAM.getResult<ScalarEvolutionAnalysis>(F);
  for (Instruction &Inst : instructions(F)) {
    Value *Address = getLoadStorePointerOperand(&Inst);
    if (!Address)
      continue;
    const unsigned Bits = zeroBitsOf(Address, Evolution);
    const Align Proved(uint64_t{1} << std::min(Bits, MaxAlignmentBits));
    setLoadStoreAlignment(&Inst,
                          std::max(Proved, getLoadStoreAlignment(&Inst)));
  }
  return PreservedAnalyses::all();
}

} // namespace warpheat
