#ifndef WARPHEAT_PROFILE_PROPOSE_H
#define WARPHEAT_PROFILE_PROPOSE_H

#include "profile/Candidate.h"

namespace warpheat {

/// A kernel with less of the time cannot repay the runs that tune it.
constexpr double MinKernelShare = 0.01;

/// The tier whose facts survive a new problem size.
constexpr llvm::StringLiteral GeneralTier = "any-size";

/// From the one that assumes least to the one that assumes most.
enum class Tier : uint8_t { General, Multiples, Flags, Settings, Exact };
Tier kindOfTier(llvm::StringRef CandidateName);

/// Makes the candidates of one kernel.
class Proposer {
public:
  /// A tier, and the launches whose facts it assumes.
  struct Basis {
    std::string Name;
    LaunchClass Class;
  };

  /// \p ProgramNs is the time of all kernels, or zero if none was timed.
  Proposer(llvm::ArrayRef<LaunchClass> Classes, double ProgramNs,
           bool IsRegion);

  llvm::ArrayRef<Basis> tiers() const { return Tiers; }
  /// Returns the fixed list of offers, the likeliest to win first.
  std::vector<Candidate> offers() const;
  /// Returns nothing if those choices make no sense for the tier. Its exact
  /// values are dealt into groups, and \p LeftOpen has a bit for each group
  /// that is not to be assumed.
  std::optional<Candidate> make(llvm::StringRef TierName, const Choices &Chosen,
                                unsigned LeftOpen = 0) const;
  /// Returns the candidate that gives a lifted kernel its SiteCounts.
  Candidate counting() const;
  /// Returns how many such groups the tier has.
  unsigned numGroups(llvm::StringRef TierName) const;

  /// The kernel's share of the time of all.
  double Share = 1;
  /// As in a Candidate, for those that need them.
  std::vector<uint64_t> SiteCounts;

private:
  const Basis &basisOf(llvm::StringRef TierName) const;

  std::vector<Basis> Tiers;
  bool IsRegion;
};

/// Returns what \p LeftOpen was for the candidate with that name.
unsigned groupsLeftOpen(llvm::StringRef CandidateName);

/// By kernel, for the hot ones.
std::map<std::string, Proposer> proposersFor(const LaunchFacts &Facts);
/// The offers of the hot kernels, the likeliest to win first.
Candidates propose(const LaunchFacts &Facts);

} // namespace warpheat

#endif
