// A branch in a loop's body keeps ptxas from overlapping one iteration with the
// next, however far the loop is unrolled. Where the arms only compute, this
// runs all of them and selects the results. That is often little more work,
// since the compiler made the arms by copying the same code, and LLVM merges
// the copies again.
//
// It is sound since no instruction that moves touches memory, traps or involves
// another thread, and no result is used unless its arm would have run.

#include "passes/variants/Steps.h"

#include "passes/variants/Pins.h"
#include "support/LiftedMarks.h"

#include "llvm/ADT/SetOperations.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace warpheat {

/// Beyond this, a branch saves more than it costs.
static constexpr size_t MaxInstructions = 512;

namespace {

/// The blocks between a branch and its reconvergence point.
struct Arms {
  BasicBlock *Head;
  BasicBlock *Join;
  /// Each block comes after its predecessors.
  SmallVector<BasicBlock *> Blocks;
};

} // namespace

static bool canSpeculate(const Instruction &Inst) {
  if (isa<PHINode, BranchInst>(Inst))
    return true;
  // Only the lifter's inline PTX reliably declares whether it reads memory.
  if (const auto *Call = dyn_cast<CallInst>(&Inst); Call && Call->isInlineAsm())
    return Inst.getFunction()->hasFnAttribute(LiftedAttribute) &&
           Call->doesNotAccessMemory() && !Call->isConvergent() &&
           !cast<InlineAsm>(Call->getCalledOperand())->hasSideEffects();
  return !Inst.mayReadOrWriteMemory() && isSafeToSpeculativelyExecute(&Inst);
}

/// Returns the arms of the branch that ends the first block of \p Order, if
/// they can be flattened. \p Order has the rest of an innermost loop, in
/// reverse postorder.
static std::optional<Arms> findArms(ArrayRef<BasicBlock *> Order,
                                    const PostDominatorTree &PostDominators) {
  BasicBlock *Head = Order.front();
  const auto *Branch = dyn_cast<BranchInst>(Head->getTerminator());
  if (!Branch || !Branch->isConditional())
    return std::nullopt;
  Arms Region = {Head, PostDominators.getNode(Head)->getIDom()->getBlock(), {}};
  SmallPtrSet<BasicBlock *, 8> Inside = {Head};
  SmallPtrSet<BasicBlock *, 8> Ahead(from_range, successors(Head));
  size_t Size = 0;
  for (BasicBlock *Block : Order.drop_front()) {
    if (!Ahead.erase(Block))
      continue;
    // An arm that leaves the loop, or goes back, would still be ahead.
    if (Block == Region.Join)
      return Ahead.empty() ? std::optional(Region) : std::nullopt;
    Size += sizeWithoutPins(*Block);
    if (Size > MaxInstructions || !all_of(*Block, canSpeculate) ||
        !set_is_subset(
            SmallPtrSet<BasicBlock *, 4>(from_range, predecessors(Block)),
            Inside))
      return std::nullopt;
    Inside.insert(Block);
    Ahead.insert_range(successors(Block));
    Region.Blocks.push_back(Block);
  }
  return std::nullopt;
}

static void flatten(const Arms &Region) {
  Instruction *Branch = Region.Head->getTerminator();
  IRBuilder<> B(Branch);
  DenseMap<BasicBlock *, Value *> Runs = {{Region.Head, B.getTrue()}};
  // The condition of a block that would not have run may be poison, so these
  // are selects, and not `and` or `or`.
  auto IsTaken = [&](BasicBlock *From, const BasicBlock *To) {
    const auto *Exit = cast<BranchInst>(From->getTerminator());
    if (From->getUniqueSuccessor())
      return Runs.at(From);
    Value *Condition = Exit->getCondition();
    return B.CreateLogicalAnd(Runs.at(From), Exit->getSuccessor(0) == To
                                                 ? Condition
                                                 : B.CreateNot(Condition));
  };
  auto Select = [&](PHINode &Phi) {
    Value *Chosen = nullptr;
    for (auto [From, Incoming] : zip(Phi.blocks(), Phi.incoming_values()))
      if (Runs.contains(From))
        Chosen = Chosen ? B.CreateSelect(IsTaken(From, Phi.getParent()),
                                         Incoming, Chosen)
                        : Incoming.get();
    return Chosen;
  };

  for (BasicBlock *Block : Region.Blocks) {
    Value *IsReached = B.getFalse();
    for (BasicBlock *From : predecessors(Block))
      IsReached = B.CreateLogicalOr(IsReached, IsTaken(From, Block));
    for (PHINode &Phi : Block->phis())
      Phi.replaceAllUsesWith(Select(Phi));
    for (Instruction &Inst : make_early_inc_range(
             make_range(Block->getFirstNonPHIIt(),
                        Block->getTerminator()->getIterator()))) {
      Inst.dropUBImplyingAttrsAndMetadata();
      Inst.moveBefore(Branch->getIterator());
    }
    Runs[Block] = IsReached;
  }
  for (PHINode &Phi : Region.Join->phis()) {
    Value *Chosen = Select(Phi);
    Phi.removeIncomingValueIf(
        [&](unsigned I) { return Runs.contains(Phi.getIncomingBlock(I)); },
        /*DeletePHIIfEmpty=*/false);
    Phi.addIncoming(Chosen, Region.Head);
  }
  B.CreateBr(Region.Join);
  Branch->eraseFromParent();
  for (BasicBlock *Block : Region.Blocks)
    Block->dropAllReferences();
  for (BasicBlock *Block : Region.Blocks)
    Block->eraseFromParent();
}

Error flattenLoops(Draft &Variant, FunctionAnalysisManager &FAM) {
  auto &Loops = FAM.getResult<LoopAnalysis>(Variant.Body);
  const auto &PostDominators =
      FAM.getResult<PostDominatorTreeAnalysis>(Variant.Body);
  SmallVector<Arms, 2> Regions;
  SmallPtrSet<BasicBlock *, 16> Covered;
  for (Loop *Innermost : Loops.getLoopsInPreorder()) {
    if (!Innermost->isInnermost())
      continue;
    LoopBlocksRPO Walk(Innermost);
    Walk.perform(&Loops);
    const SmallVector<BasicBlock *> Order(Walk.begin(), Walk.end());
    for (const auto [Index, Head] : enumerate(Order))
      if (!Covered.contains(Head))
        if (std::optional<Arms> Region =
                findArms(ArrayRef(Order).drop_front(Index), PostDominators)) {
          Covered.insert_range(Region->Blocks);
          Regions.push_back(std::move(*Region));
        }
  }
  for_each(Regions, flatten);
  return Regions.empty()
             ? decline(
                   "its loops have no branch whose arms are pure arithmetic")
             : Error::success();
}

} // namespace warpheat
