#ifndef WARPHEAT_PROFILE_PROPOSE_H
#define WARPHEAT_PROFILE_PROPOSE_H

#include "profile/Candidate.h"

namespace warpheat {

/// A kernel with less of the time cannot repay the runs that tune it.
constexpr double MinKernelShare = 0.01;

/// The tier whose facts survive a new problem size.
constexpr llvm::StringLiteral GeneralTier = "any-size";

/// From the one that assumes least to the one that assumes most.
enum class Tier : uint8_t { General, Multiples, Settings, Exact };
Tier kindOfTier(llvm::StringRef CandidateName);

/// The candidates of the hot kernels, the likeliest to win first.
Candidates propose(const LaunchFacts &Facts);

} // namespace warpheat

#endif
