// An access runs only after the branches that dominate it went its way:
//
//   if (i < n && j != 0)
//     out[i] = ...;          i < n and j != 0 hold here
//
// This gathers those comparisons of integers, so that Bounds.cpp can narrow the
// numbers in them. A block's facts are a list, whose tail it shares with its
// dominator.

#include "passes/variants/BranchFacts.h"

#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace warpheat {

unsigned intervalWidthOf(const Type *Ty) {
  if (Ty->isPointerTy())
    return 64;
  return Ty->isIntegerTy() && Ty->getIntegerBitWidth() <= 64
             ? Ty->getIntegerBitWidth()
             : 0;
}

const BranchFact *BranchFacts::assume(Value *Condition, bool IsTrue,
                                      const BranchFact *Earlier) {
  if (Budget.isExhausted())
    return Earlier;
  const SaveAndRestore Deeper(Budget.Depth, Budget.Depth + 1);
  Value *Left = nullptr;
  Value *Right = nullptr;
  if (IsTrue ? match(Condition, m_LogicalAnd(m_Value(Left), m_Value(Right)))
             : match(Condition, m_LogicalOr(m_Value(Left), m_Value(Right))))
    return assume(Right, IsTrue, assume(Left, IsTrue, Earlier));
  const auto *Compare = dyn_cast<ICmpInst>(Condition);
  if (!Compare || !Compare->getOperand(0)->getType()->isIntegerTy() ||
      intervalWidthOf(Compare->getOperand(0)->getType()) == 0)
    return Earlier;
  return &Facts.emplace_back(
      IsTrue ? Compare->getPredicate() : Compare->getInversePredicate(),
      Compare->getOperand(0), Compare->getOperand(1), Earlier);
}

const BranchFact *BranchFacts::onEdge(const BasicBlock *From,
                                      const BasicBlock *To) {
  const auto *Branch = dyn_cast<BranchInst>(From->getTerminator());
  if (!Branch || !Branch->isConditional() || From->getUniqueSuccessor())
    return atBlock(From);
  return assume(Branch->getCondition(), Branch->getSuccessor(0) == To,
                atBlock(From));
}

const BranchFact *BranchFacts::atBlock(const BasicBlock *Block) {
  // This is a loop, since a long kernel's dominators would recurse too deeply.
  SmallVector<const DomTreeNode *> Chain;
  for (const DomTreeNode *Node = Dominators.getNode(Block);
       Node && Node->getIDom() && !FactsAt.contains(Node->getBlock());
       Node = Node->getIDom())
    Chain.push_back(Node);
  for (const DomTreeNode *Node : reverse(Chain)) {
    const BasicBlock *Above = Node->getIDom()->getBlock();
    const BasicBlock *Here = Node->getBlock();
    const bool TookEdge = count(successors(Above), Here) == 1 &&
                          Dominators.dominates({Above, Here}, Here);
    const BranchFact *Known = TookEdge ? onEdge(Above, Here) : atBlock(Above);
    FactsAt[Here] = Known;
  }
  return FactsAt.lookup(Block);
}

/// Returns \p Number without its sign extensions.
static Value *beforeWidening(Value *Number) {
  Value *Narrow = nullptr;
  while (match(Number, m_SExtLike(m_Value(Narrow))))
    Number = Narrow;
  return Number;
}

std::optional<std::pair<CmpInst::Predicate, Value *>>
comparisonOf(const Value *Number, const BranchFact &Known) {
  auto Is = [&](Value *Side) {
    return Side == Number || beforeWidening(Side) == Number;
  };
  if (Is(Known.Left))
    return std::pair(Known.Holds, Known.Right);
  if (Is(Known.Right))
    return std::pair(CmpInst::getSwappedPredicate(Known.Holds), Known.Left);
  return std::nullopt;
}

} // namespace warpheat
