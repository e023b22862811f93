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

/// A cast to another address space keeps an address's low bits, which scalar
/// evolution does not know.
static unsigned zeroBitsOf(Value *Address, ScalarEvolution &Evolution) {
  const SCEV *Whole = Evolution.getSCEV(Address);
  const auto *Base = dyn_cast<SCEVUnknown>(Evolution.getPointerBase(Whole));
  auto *Cast =
      Base ? dyn_cast<AddrSpaceCastOperator>(Base->getValue()) : nullptr;
  if (!Cast)
    return Evolution.getMinTrailingZeros(Whole);
  return std::min(
      zeroBitsOf(Cast->getPointerOperand(), Evolution),
      Evolution.getMinTrailingZeros(Evolution.removePointerBase(Whole)));
}

PreservedAnalyses AlignLoopAccesses::run(Function &F,
                                         FunctionAnalysisManager &FAM) {
  auto &Evolution = FAM.getResult<ScalarEvolutionAnalysis>(F);
  for (Instruction &Next : instructions(F)) {
    Value *Address = getLoadStorePointerOperand(&Next);
    if (!Address)
      continue;
    const unsigned Bits = zeroBitsOf(Address, Evolution);
    const Align Proved(uint64_t{1} << std::min(Bits, MaxAlignmentBits));
    setLoadStoreAlignment(&Next,
                          std::max(Proved, getLoadStoreAlignment(&Next)));
  }
  return PreservedAnalyses::all();
}

} // namespace warpheat
