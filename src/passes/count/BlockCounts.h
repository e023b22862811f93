#ifndef WARPHEAT_PASSES_COUNT_BLOCKCOUNTS_H
#define WARPHEAT_PASSES_COUNT_BLOCKCOUNTS_H

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Instructions.h"

#include <optional>
#include <vector>

namespace warpheat {

/// A weighted sum of counters: their numbers, in order, each with its weight.
using CounterSum = std::vector<std::pair<unsigned, int>>;

/// Returns the sum of terms that come in any order, and may repeat.
CounterSum collect(CounterSum Terms);
/// Returns \p Left + \p Weight * \p Right.
CounterSum plus(const CounterSum &Left, const CounterSum &Right,
                int Weight = 1);
/// Returns \p Sum with \p Value in the place of the counter \p Number.
CounterSum substitute(CounterSum Sum, unsigned Number, const CounterSum &Value);

/// Computes how often each block of a function runs, assuming that whatever
/// enters a block also leaves it, and not by an exception. The code must be as
/// Clang emits it.
class BlockCounts {
public:
  /// Maps each block that has a counter to the counter's number.
  using Counters = llvm::DenseMap<const llvm::BasicBlock *, unsigned>;

  /// With \p MimicClang, a counter in the middle of straight-line code is
  /// ignored, so that all of that code has one sum.
  BlockCounts(const Counters &Counted, const llvm::LoopInfo &Loops,
              bool MimicClang)
      : Counted(Counted), Loops(Loops), MimicClang(MimicClang) {}

  /// Returns the block's count, or nothing if the counters do not determine it.
  /// Query blocks in reverse post-order, which keeps the recursion shallow.
  std::optional<CounterSum> of(const llvm::BasicBlock &Block);

  /// Returns the sum of the edges into a block, whether it has a counter or
  /// not.
  std::optional<CounterSum> into(const llvm::BasicBlock &Block);

private:
  std::optional<CounterSum> solve(const llvm::BasicBlock &Block);
  std::optional<CounterSum> computeCount(const llvm::BasicBlock &Block);
  std::optional<CounterSum> ofEdgesTo(const llvm::BasicBlock &Block);
  std::optional<CounterSum> ofEdge(const llvm::BasicBlock &From,
                                   const llvm::BasicBlock &To);
  std::optional<CounterSum> ofDirectEdge(const llvm::BasicBlock &From,
                                         const llvm::BasicBlock &To);
  std::optional<CounterSum> ofCleanupCase(const llvm::SwitchInst &Switch,
                                          const llvm::ConstantInt &Case);
  const llvm::BasicBlock *findRemainder(const llvm::BasicBlock &From) const;
  const llvm::Value *cleanupSlotOf(const llvm::BasicBlock &Block) const;
  bool isCountedSuccessor(const llvm::BasicBlock &To) const;

  const Counters &Counted;
  const llvm::LoopInfo &Loops;
  const bool MimicClang;
  llvm::DenseMap<const llvm::BasicBlock *, std::optional<CounterSum>> Solved;
  llvm::DenseMap<std::pair<const llvm::BasicBlock *, const llvm::BasicBlock *>,
                 unsigned>
      Unknowns;
};

} // namespace warpheat

#endif
