// In `for (i = threadIdx.x; i < 4096; i += 256)`, each thread has its own start
// and yet every thread runs 16 iterations. LLVM unrolls only by a trip count
// that is a constant expression. So where the count's range is a single number,
// the loop gets a counter of its own that ends there.

#include "passes/variants/Steps.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"

using namespace llvm;

namespace warpheat {

static void endAfter(Loop &Target, const APInt &BackEdges) {
  BasicBlock *Header = Target.getHeader();
  auto *Exit = cast<BranchInst>(Target.getLoopLatch()->getTerminator());
  IRBuilder<> B(Header, Header->begin());
  Constant *Last = B.getInt(BackEdges);
  PHINode *Iteration = B.CreatePHI(Last->getType(), 2);
  B.SetInsertPoint(Exit);
  Value *Next = B.CreateAdd(Iteration, ConstantInt::get(Last->getType(), 1));
  for (BasicBlock *From : predecessors(Header))
    Iteration->addIncoming(
        Target.contains(From) ? Next : Constant::getNullValue(Last->getType()),
        From);
  Exit->setCondition(Exit->getSuccessor(0) == Header
                         ? B.CreateICmpNE(Iteration, Last)
                         : B.CreateICmpEQ(Iteration, Last));
}

bool fixTripCounts(Function &Body, FunctionAnalysisManager &FAM) {
  auto &Evolution = FAM.getResult<ScalarEvolutionAnalysis>(Body);
  SmallVector<std::pair<Loop *, APInt>> Fixed;
  for (Loop *TheLoop : FAM.getResult<LoopAnalysis>(Body).getLoopsInPreorder()) {
    const BasicBlock *Latch = TheLoop->getLoopLatch();
    const SCEV *BackEdges = Evolution.getBackedgeTakenCount(TheLoop);
    if (!Latch || TheLoop->getExitingBlock() != Latch ||
        !isa<BranchInst>(Latch->getTerminator()) ||
        isa<SCEVCouldNotCompute, SCEVConstant>(BackEdges))
      continue;
    const ConstantRange Possible = Evolution.getUnsignedRange(BackEdges);
    if (const APInt *Only = Possible.getSingleElement())
      Fixed.emplace_back(TheLoop, *Only);
  }
  for (const auto &[Target, BackEdges] : Fixed)
    endAfter(*Target, BackEdges);
  return !Fixed.empty();
}

} // namespace warpheat
