#ifndef WARPHEAT_TUNE_SEARCH_H
#define WARPHEAT_TUNE_SEARCH_H

#include "profile/BuiltKernels.h"
#include "tune/Tuner.h"

namespace warpheat {

/// The names of some candidates, by kernel.
using Selection = std::map<std::string, std::vector<std::string>>;
/// By kernel, and then by candidate.
using Verdicts = std::map<std::string, std::map<std::string, Verdict>>;

/// The host's time for the dearest guard among these variants of a kernel.
using GuardCost = std::function<uint64_t(const std::string &Kernel,
                                         llvm::ArrayRef<std::string> Names)>;
/// \p Built must outlive the result.
GuardCost guardCostIn(const BuiltKernels &Built);

/// A build that has all candidates.
struct Testbed {
  /// Times the workload, letting only these run.
  std::function<llvm::Expected<KernelTimes>(const Selection &)> Run;
  /// How many more times the budget allows that.
  std::function<uint64_t()> RunsLeft;
  GuardCost GuardNs;
};

/// True if a kernel's variants gain clearly, and more than their guards cost
/// the host.
bool repaysDispatch(const Margin &Measured, uint64_t GuardNs);

/// Notes that a run with these failed.
void drop(const Selection &Tried, llvm::StringRef Failure, Verdicts &Found);

/// Returns the winners among \p Built, in the order in which to try their
/// guards, and says in \p Found how each candidate did. Only a failure of the
/// generic kernels is an error.
llvm::Expected<Selection> search(const Selection &Built, const Testbed &Bed,
                                 Verdicts &Found);

} // namespace warpheat

#endif
