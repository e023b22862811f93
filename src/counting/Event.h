#ifndef WARPHEAT_COUNTING_EVENT_H
#define WARPHEAT_COUNTING_EVENT_H

#include "llvm/IR/Instruction.h"

#include <map>

namespace warpheat {

/// A thread reaches an instruction, and any further condition holds.
struct Event {
  llvm::Instruction *At = nullptr;
  /// If set, the event happens only when this i1 is true.
  llvm::Value *Condition = nullptr;
  /// If set, At is a terminator, and the event happens only when it branches to
  /// this block.
  llvm::BasicBlock *Successor = nullptr;
};

/// Maps a counter to the amount that it gains. No amount is zero.
using Weights = std::map<unsigned, int64_t>;

/// Computes To += Factor * From, modulo 2^64 like the counter table.
inline void addWeights(Weights &To, const Weights &From, int64_t Factor) {
  for (auto [Counter, Weight] : From) {
    int64_t &Sum = To[Counter];
    Sum = static_cast<int64_t>(static_cast<uint64_t>(Sum) +
                               (static_cast<uint64_t>(Factor) * Weight));
    if (Sum == 0)
      To.erase(Counter);
  }
}

/// An event, and what the counters gain each time that it happens.
struct Tally {
  Event When;
  Weights Worth;
};

} // namespace warpheat

#endif
