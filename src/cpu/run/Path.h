// Lanes are ordered by their places in all the functions that they are in, from
// the kernel down. Walking those for each comparison would make a recursion
// take time in the square of its depth. So each thread keeps its steps in one
// list, and copies only the places that have changed. Each entry also has a
// hash of the list so far, by which a binary search finds where two lists part.

#ifndef WARPHEAT_CPU_RUN_PATH_H
#define WARPHEAT_CPU_RUN_PATH_H

#include "llvm/ADT/ArrayRef.h"

#include <compare>
#include <vector>

namespace warpheat::cpu {

/// How far a thread has come in one function. See lower/Convergence.cpp.
struct Place {
  const Place *Caller;
  uint64_t NumSteps;
  /// The length of the thread's path up to here, or zero if the place has
  /// changed since it was copied there.
  mutable uint64_t EndInPath;

  /// The steps follow this structure.
  llvm::ArrayRef<uint64_t> steps() const {
    return {reinterpret_cast<const uint64_t *>(this + 1), NumSteps};
  }
};

class Path {
public:
  /// Makes this the path to \p Innermost, a place of the same thread as before.
  void update(const Place &Innermost);
  /// Orders paths like words in a dictionary.
  std::strong_ordering compare(const Path &Other) const;

private:
  struct Entry {
    uint64_t Step;
    uint64_t HashSoFar;
  };
  std::vector<Entry> Entries;
};

} // namespace warpheat::cpu

#endif
