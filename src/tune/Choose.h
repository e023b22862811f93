#ifndef WARPHEAT_TUNE_CHOOSE_H
#define WARPHEAT_TUNE_CHOOSE_H

#include "profile/BuiltKernels.h"
#include "tune/Timings.h"

namespace warpheat {

/// A candidate's name, and what counts against it besides its kernel time.
struct CandidateCosts {
  std::string Name;
  /// The host's time for its guard, at each launch.
  uint64_t GuardNs = 0;
  /// The share of the generic kernel's time that it may lose on another input.
  double Risk = 0;
  /// The share of the time by which it must beat the other candidates of its
  /// tier, since it assumes more.
  double Penalty = 0;
  /// Whether its guard checks that buffers do not overlap.
  bool ChecksBuffers = false;
};

/// Returns the host's time for the guard of the variant with that name.
uint64_t guardNs(const BuiltKernel &Kernel, llvm::StringRef Name);

/// Returns the variants to keep of one kernel, in the order in which to try
/// their guards.
std::vector<std::string> chooseVariants(llvm::ArrayRef<CandidateCosts> AllCosts,
                                        llvm::ArrayRef<LaunchKind> Kinds);

/// Returns how the kernel would do with the named candidate as its only
/// variant.
Verdict verdictOf(const std::string &Name, llvm::ArrayRef<LaunchKind> Kinds);

} // namespace warpheat

#endif
