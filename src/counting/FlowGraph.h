#ifndef WARPHEAT_COUNTING_FLOWGRAPH_H
#define WARPHEAT_COUNTING_FLOWGRAPH_H

#include "counting/Event.h"

#include "llvm/IR/PassManager.h"

#include <optional>
#include <vector>

namespace warpheat {

/// Tallies on a few cold edges, which give the same counts as a function's
/// markers.
struct EdgeTallies {
  std::vector<Tally> Tallies;
  Weights PerCall;
};

/// Replaces \p Markers with tallies on edges. \p Markers has at most one
/// unconditional tally for each block; the conditional ones stay where they
/// are. Returns nothing if the result would be much larger than the function.
std::optional<EdgeTallies> moveToEdges(llvm::Function &F,
                                       llvm::ArrayRef<Tally> Markers,
                                       llvm::FunctionAnalysisManager &FAM);

} // namespace warpheat

#endif
