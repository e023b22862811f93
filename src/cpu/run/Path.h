// Lanes are ordered by their program points in all the functions on their call
// stacks, from the kernel down. Walking the stack for each comparison would
// make a recursion take time quadratic in its depth. So each thread keeps its
// ordinals in one list, and copies only the points that have changed. Each
// entry also has a hash of the list so far, so that a binary search finds where
// two lists first differ.

#ifndef WARPHEAT_CPU_RUN_PATH_H
#define WARPHEAT_CPU_RUN_PATH_H

#include "llvm/ADT/ArrayRef.h"

#include <compare>
#include <vector>

namespace warpheat::cpu {

/// How far a thread has come in one function. See lower/Convergence.cpp.
struct ProgramPoint {
  const ProgramPoint *Caller;
  uint64_t NumOrdinals;
  /// The length of the thread's path up to here, or zero if the point has
  /// changed since it was copied there.
  mutable uint64_t EndInPath;

  /// Returns the ordinals, which follow this structure in memory.
  llvm::ArrayRef<uint64_t> ordinals() const {
    return {reinterpret_cast<const uint64_t *>(this + 1), NumOrdinals};
  }
};

class Path {
public:
  /// Makes this the path to \p Innermost. All calls must be for one thread.
  void update(const ProgramPoint &Innermost);
  /// Compares paths lexicographically.
  std::strong_ordering compare(const Path &Other) const;

private:
  struct Entry {
    uint64_t Ordinal;
    uint64_t HashSoFar;
  };
  std::vector<Entry> Entries;
};

} // namespace warpheat::cpu

#endif
