#ifndef WARPHEAT_PASSES_COUNT_TRUECOUNTS_H
#define WARPHEAT_PASSES_COUNT_TRUECOUNTS_H

#include "passes/count/BlockCounts.h"
#include "passes/count/FunctionMapping.h"

#include "llvm/ADT/UniqueVector.h"

namespace warpheat {

/// Finds the calls that may not return exactly once: they may throw, exit,
/// fork, or be running when the program is stopped.
class UnreliableCalls {
public:
  bool contains(const llvm::Instruction &Inst);

private:
  llvm::DenseMap<const llvm::Function *, bool> Callees;
};

/// Computes two counts for each block of a function: the count that Clang
/// assumes, and the true count. True counts need more counters, which are added
/// to the function only if they are used.
class TrueCounts {
public:
  /// Splits the blocks of \p F after each of the \p Unreliable calls.
  TrueCounts(llvm::Function &F, FunctionMapping &Mapping,
             UnreliableCalls &Unreliable);

  /// Returns the blocks in reverse post-order, except those that only an
  /// exception reaches or that the source does not show.
  llvm::ArrayRef<const llvm::BasicBlock *> blocks() const { return Blocks; }

  /// Returns the counters that the mapping's count is made of.
  CounterSum termsOf(llvm::coverage::Counter Count) const;
  /// Returns the sum that Clang assumes. A count and a block have equal sums if
  /// Clang assumes that the block runs that often.
  CounterSum assumed(llvm::coverage::Counter Count);
  CounterSum assumed(const llvm::BasicBlock &Block);
  CounterSum actual(const llvm::BasicBlock &Block);

  /// Returns the terms of \p Count whose counters no instruction increments.
  CounterSum missingFrom(llvm::coverage::Counter Count) const;

  /// Returns the block whose branch, switch or select decides whether each of
  /// the counters in \p Count is incremented, or null.
  const llvm::BasicBlock *findDecision(llvm::coverage::Counter Count) const;

  /// Returns a count for the mapping, and adds the counters that it needs.
  llvm::coverage::Counter use(const CounterSum &Sum);
  /// Updates the function's number of counters. Call this after the last `use`.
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
  const unsigned NumClangCounters;
  llvm::LoopInfo Loops;
  std::vector<const llvm::BasicBlock *> Blocks;
  llvm::DenseMap<unsigned, const llvm::InstrProfIncrementInst *> Increments;
  BlockCounts::Counters ClangCounters;
  BlockCounts::Counters AllCounters;
  BlockCounts Assumed;
  BlockCounts Actual;
  /// Counters that others determine, each with its value.
  std::vector<std::pair<unsigned, CounterSum>> Identities;
  /// The blocks that may get a counter. These counters are numbered after
  /// Clang's.
  llvm::UniqueVector<const llvm::BasicBlock *> Planned;
  /// Maps each planned counter that was added to its final number.
  llvm::DenseMap<unsigned, unsigned> Placed;
};

} // namespace warpheat

#endif
