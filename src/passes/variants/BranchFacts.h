#ifndef WARPHEAT_PASSES_VARIANTS_BRANCHFACTS_H
#define WARPHEAT_PASSES_VARIANTS_BRANCHFACTS_H

#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstrTypes.h"

#include <deque>

namespace warpheat {

/// Limits the time and the stack that the search for one kernel's bounds can
/// use, however deeply its loops are nested.
struct SearchBudget {
  static constexpr unsigned MaxVisits = 100000;
  static constexpr unsigned MaxDepth = 200;

  unsigned NumVisits = 0;
  unsigned Depth = 0;

  /// Counts one more visit, and returns true if the search has gone too far.
  bool isExhausted() { return ++NumVisits > MaxVisits || Depth > MaxDepth; }
};

/// A comparison that is known to hold at some point in the kernel. It links to
/// the facts that were established before it.
struct BranchFact {
  llvm::CmpInst::Predicate Holds;
  llvm::Value *Left;
  llvm::Value *Right;
  const BranchFact *Earlier;
};

/// Finds and owns the facts of one function. Each query returns the latest fact
/// of a list, or null if nothing is known.
class BranchFacts {
public:
  BranchFacts(const llvm::DominatorTree &Dominators, SearchBudget &Budget)
      : Dominators(Dominators), Budget(Budget) {}

  const BranchFact *atBlock(const llvm::BasicBlock *Block);
  const BranchFact *onEdge(const llvm::BasicBlock *From,
                           const llvm::BasicBlock *To);
  /// Extends \p Earlier with what follows if \p Condition equals \p IsTrue.
  const BranchFact *assume(llvm::Value *Condition, bool IsTrue,
                           const BranchFact *Earlier);

private:
  const llvm::DominatorTree &Dominators;
  SearchBudget &Budget;
  std::deque<BranchFact> Facts;
  llvm::DenseMap<const llvm::BasicBlock *, const BranchFact *> FactsAt;
};

/// Returns the predicate and the other operand, if \p Known compares \p Number.
std::optional<std::pair<llvm::CmpInst::Predicate, llvm::Value *>>
comparisonOf(const llvm::Value *Number, const BranchFact &Known);

/// Returns the bits of \p Ty, or zero if intervals cannot describe that type.
unsigned intervalWidthOf(const llvm::Type *Ty);

} // namespace warpheat

#endif
