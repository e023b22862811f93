#ifndef WARPHEAT_WORKFLOW_OPTIMIZE_H
#define WARPHEAT_WORKFLOW_OPTIMIZE_H

#include "workflow/Training.h"

namespace warpheat {

struct OptimizeOptions {
  std::string ProfileFolder;
  bool WeightsOnly = false;
  double BudgetSeconds = std::numeric_limits<double>::infinity();
};

/// Leaves the program built the fastest way; on failure, built plainly. On the
/// CPU device nothing is timed, and the profile is applied as it is. With no
/// build command, it tunes the code that the program loads.
llvm::Error optimize(const Subject &Given, const OptimizeOptions &Options);

} // namespace warpheat

#endif
