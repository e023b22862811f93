#ifndef WARPHEAT_PASSES_COUNT_TRUECOUNTS_H
#define WARPHEAT_PASSES_COUNT_TRUECOUNTS_H

#include "passes/count/BlockCounts.h"
#include "passes/count/FunctionMapping.h"

#include "llvm/ADT/UniqueVector.h"

namespace warpheat {

/// Finds the calls that may not return exactly once: they may throw, exit,
/// fork, or be running when the program is stopped.
class UnsureCalls {
public:
  bool contains(const llvm::Instruction &Step);

private:
  llvm::DenseMap<const llvm::Function *, bool> Callees;
};

/// How often each block of a function runs, in two ways: as Clang assumes, and
/// truly. The second needs more counters, of which only those that are used
/// are added to the function.
class TrueCounts {
public:
  /// Ends a block after each of the \p Unsure calls.
  TrueCounts(llvm::Function &F, FunctionMapping &Mapping, UnsureCalls &Unsure);

  /// In reverse post-order, without those that only an exception reaches or
  /// that the source does not show.
  llvm::ArrayRef<const llvm::BasicBlock *> blocks() const { return Blocks; }

  /// Returns the counters that the mapping's count is made of.
  CounterSum termsOf(llvm::coverage::Counter Count) const;
  /// These two are equal if Clang takes the count to be the block's.
  CounterSum assumed(llvm::coverage::Counter Count);
  CounterSum assumed(const llvm::BasicBlock &Block);
  CounterSum actual(const llvm::BasicBlock &Block);

  /// Returns those of its terms that nothing adds to.
  CounterSum missingFrom(llvm::coverage::Counter Count) const;

  /// Returns the block whose branch, switch or select decides whether each of
  /// the counters in \p Way is added to; or null.
  const llvm::BasicBlock *findDecision(llvm::coverage::Counter Way) const;

  /// Returns a count for the mapping, and adds the counters that it needs.
  llvm::coverage::Counter use(const CounterSum &Sum);
  /// Call this after the last use.
  void finish();

private:
  void findClangsCounters(const llvm::DominatorTree &Dominators);
  void findIdentities();
  CounterSum reduce(CounterSum Sum) const;
  const llvm::BasicBlock *decisionFor(unsigned Counter) const;
  unsigned numberFor(const llvm::BasicBlock &Block);
  unsigned place(unsigned Counter);

  llvm::Function &F;
  FunctionMapping &Mapping;
  llvm::InstrProfIncrementInst &Model;
  const unsigned NumClangs;
  llvm::LoopInfo Loops;
  std::vector<const llvm::BasicBlock *> Blocks;
  llvm::DenseMap<unsigned, const llvm::InstrProfIncrementInst *> Increments;
  BlockCounts::Counters Clangs;
  BlockCounts::Counters All;
  BlockCounts Assumed;
  BlockCounts Actual;
  /// Counters that others determine, each with its value.
  std::vector<std::pair<unsigned, CounterSum>> Identities;
  /// The blocks that may get a counter, whose numbers follow Clang's.
  llvm::UniqueVector<const llvm::BasicBlock *> Planned;
  /// The final numbers of those that have got one.
  llvm::DenseMap<unsigned, unsigned> Placed;
};

} // namespace warpheat

#endif
