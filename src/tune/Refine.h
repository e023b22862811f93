#ifndef WARPHEAT_TUNE_REFINE_H
#define WARPHEAT_TUNE_REFINE_H

#include "profile/Propose.h"
#include "tune/Timings.h"

namespace warpheat {

/// Returns the candidates with which the search of a kernel starts.
std::vector<Candidate> firstCandidates(const Proposer &Kernel, bool IsLifted);

/// What the search of one kernel has found so far.
struct SearchState {
  /// Every candidate that has been proposed.
  llvm::ArrayRef<Candidate> Tried;
  /// The names and the times of the candidates that may still win.
  llvm::ArrayRef<std::string> Remaining;
  llvm::ArrayRef<LaunchKind> Kinds;
  llvm::ArrayRef<std::string> Winners;
  /// The registers per thread of each candidate, where known.
  std::map<std::string, unsigned> Registers;
  /// The candidates whose guard no launch has passed.
  llvm::ArrayRef<std::string> NeverRan = {};
};

/// Returns the new candidates for the next round, the most promising first.
std::vector<Candidate> nextCandidates(const Proposer &Kernel,
                                      const SearchState &State);

/// Returns how many candidates a round has time for. Each takes at least one
/// launch, which may be long.
size_t mostCandidates(const Proposer &Kernel);

} // namespace warpheat

#endif
