#ifndef WARPHEAT_COUNTING_FLOWGRAPH_H
#define WARPHEAT_COUNTING_FLOWGRAPH_H

#include "counting/Event.h"

#include "llvm/IR/PassManager.h"

#include <optional>
#include <vector>

namespace warpheat {

/// The same counts as a function's markers give, from a few cold edges.
struct EdgeTallies {
  std::vector<Tally> Tallies;
  Weights PerCall;
};

/// \p Markers has at most one unconditional tally for each block; the
/// conditional ones stay where they are. Gives nothing if the answer would be
/// much larger than the function.
std::optional<EdgeTallies> moveToEdges(llvm::Function &F,
                                       llvm::ArrayRef<Tally> Markers,
                                       llvm::FunctionAnalysisManager &FAM);

} // namespace warpheat

#endif
