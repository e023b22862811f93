#ifndef WARPHEAT_WORKFLOW_OPTIMIZE_H
#define WARPHEAT_WORKFLOW_OPTIMIZE_H

#include "workflow/Training.h"

namespace warpheat {

struct OptimizeOptions {
  std::string ProfileFolder;
  bool WeightsOnly = false;
  double BudgetSeconds = std::numeric_limits<double>::infinity();
};

/// Tunes the program, and leaves the fastest build in place, or the plain build
/// on failure. On the CPU device nothing is timed, and the profile is applied
/// as it is. With no build command, it tunes the code that the program loads.
llvm::Error optimize(const UserProject &Project, OptimizeOptions Options);

} // namespace warpheat

#endif
