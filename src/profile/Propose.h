#ifndef WARPHEAT_PROFILE_PROPOSE_H
#define WARPHEAT_PROFILE_PROPOSE_H

#include "profile/Candidate.h"

namespace warpheat {

/// The tier whose facts survive a new problem size.
constexpr llvm::StringLiteral GeneralTier = "any-size";

/// The candidates of the hot kernels, the likeliest to win first.
Candidates propose(const LaunchFacts &Facts);

} // namespace warpheat

#endif
