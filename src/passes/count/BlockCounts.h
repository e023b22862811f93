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

/// How often each block of a function runs, given that whatever enters a block
/// also leaves it, and not by an exception. It is for code as Clang emits it.
class BlockCounts {
public:
  /// The number of the counter that each of some blocks has.
  using Counters = llvm::DenseMap<const llvm::BasicBlock *, unsigned>;

  /// With \p AsClangDoes, a counter in the middle of straight code is passed
  /// over, so that all of that code has one sum.
  BlockCounts(const Counters &Counted, const llvm::LoopInfo &Loops,
              bool AsClangDoes)
      : Counted(Counted), Loops(Loops), AsClangDoes(AsClangDoes) {}

  /// Returns nothing if the counters do not tell. Ask in reverse post-order,
  /// which keeps the recursion shallow.
  std::optional<CounterSum> of(const llvm::BasicBlock &Block);

  /// Returns the sum of the edges into a block, whether it has a counter or
  /// not.
  std::optional<CounterSum> into(const llvm::BasicBlock &Block);

private:
  std::optional<CounterSum> solve(const llvm::BasicBlock &Block);
  std::optional<CounterSum> workOut(const llvm::BasicBlock &Block);
  std::optional<CounterSum> ofEdgesTo(const llvm::BasicBlock &Block);
  std::optional<CounterSum> ofEdge(const llvm::BasicBlock &From,
                                   const llvm::BasicBlock &To);
  std::optional<CounterSum> ofWay(const llvm::BasicBlock &From,
                                  const llvm::BasicBlock &To);
  std::optional<CounterSum> ofCleanupCase(const llvm::SwitchInst &Switch,
                                          const llvm::ConstantInt &Case);
  const llvm::BasicBlock *findRemainder(const llvm::BasicBlock &From) const;
  const llvm::Value *cleanupSlotOf(const llvm::BasicBlock &Block) const;
  bool isCountedWay(const llvm::BasicBlock &To) const;

  const Counters &Counted;
  const llvm::LoopInfo &Loops;
  const bool AsClangDoes;
  llvm::DenseMap<const llvm::BasicBlock *, std::optional<CounterSum>> Solved;
  llvm::DenseMap<std::pair<const llvm::BasicBlock *, const llvm::BasicBlock *>,
                 unsigned>
      Unknowns;
};

} // namespace warpheat

#endif
