// In `for (i = threadIdx.x; i < 4096; i += 256)`, each thread has its own start
// and yet every thread runs 16 iterations. LLVM unrolls only by a trip count
// that is a constant expression. So where the count's range is a single number,
// the loop gets a counter of its own that ends there.

#include "passes/variants/Steps.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"

using namespace llvm;

namespace warpheat {

static void endAfter(Loop &Counted, const APInt &BackEdges) {
  BasicBlock *Header = Counted.getHeader();
  auto *Exit = cast<BranchInst>(Counted.getLoopLatch()->getTerminator());
  IRBuilder<> B(Header, Header->begin());
  Constant *Last = B.getInt(BackEdges);
  PHINode *Done = B.CreatePHI(Last->getType(), 2);
  B.SetInsertPoint(Exit);
  Value *Next = B.CreateAdd(Done, ConstantInt::get(Last->getType(), 1));
  for (BasicBlock *From : predecessors(Header))
    Done->addIncoming(
        Counted.contains(From) ? Next : Constant::getNullValue(Last->getType()),
        From);
  Exit->setCondition(Exit->getSuccessor(0) == Header
                         ? B.CreateICmpNE(Done, Last)
                         : B.CreateICmpEQ(Done, Last));
}

bool fixTripCounts(Function &Body, FunctionAnalysisManager &FAM) {
  auto &Evolution = FAM.getResult<ScalarEvolutionAnalysis>(Body);
  SmallVector<std::pair<Loop *, APInt>> Fixed;
  for (Loop *Next : FAM.getResult<LoopAnalysis>(Body).getLoopsInPreorder()) {
    const BasicBlock *Latch = Next->getLoopLatch();
    const SCEV *BackEdges = Evolution.getBackedgeTakenCount(Next);
    if (!Latch || Next->getExitingBlock() != Latch ||
        !isa<BranchInst>(Latch->getTerminator()) ||
        isa<SCEVCouldNotCompute, SCEVConstant>(BackEdges))
      continue;
    const ConstantRange Possible = Evolution.getUnsignedRange(BackEdges);
    if (const APInt *Only = Possible.getSingleElement())
      Fixed.emplace_back(Next, *Only);
  }
  for (const auto &[Counted, BackEdges] : Fixed)
    endAfter(*Counted, BackEdges);
  return !Fixed.empty();
}

} // namespace warpheat
