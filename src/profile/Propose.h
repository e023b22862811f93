#ifndef WARPHEAT_PROFILE_PROPOSE_H
#define WARPHEAT_PROFILE_PROPOSE_H

#include "profile/Candidate.h"

namespace warpheat {

/// A kernel with a smaller share of the time is not worth the runs that tune
/// it.
constexpr double MinKernelShare = 0.01;

/// The tier whose facts still hold at a new problem size.
constexpr llvm::StringLiteral GeneralTier = "any-size";

/// The kinds of tier, from the one that assumes least to the one that assumes
/// most.
enum class Tier : uint8_t { General, Multiples, Flags, Settings, Exact };
Tier kindOfTier(llvm::StringRef CandidateName);

/// Makes the candidates of one kernel.
class Proposer {
public:
  /// A tier, and the launches whose facts it assumes.
  struct TierFacts {
    std::string Name;
    LaunchClass Class;
  };

  /// \p ProgramNs is the time of all kernels, or zero if none was timed.
  Proposer(llvm::ArrayRef<LaunchClass> Classes, double ProgramNs,
           bool IsRegion);

  llvm::ArrayRef<TierFacts> tiers() const { return Tiers; }
  /// Returns the fixed list of candidates, the likeliest to win first.
  std::vector<Candidate> fixedCandidates() const;
  /// Returns the candidate, or nothing if the choices make no sense for the
  /// tier. The tier's exact values are divided into groups, and
  /// \p DroppedGroups has a bit for each group that is not to be assumed.
  std::optional<Candidate> make(llvm::StringRef TierName, const Choices &Chosen,
                                unsigned DroppedGroups = 0) const;
  /// Returns the candidate that gives a lifted kernel its SiteCounts.
  Candidate counting() const;
  /// Returns how many groups make() divides the tier's exact values into.
  unsigned numGroups(llvm::StringRef TierName) const;

  /// The kernel's share of the time of all kernels.
  double Share = 1;
  /// The Candidate::SiteCounts to give to candidates whose choices need counts.
  std::vector<uint64_t> SiteCounts;

private:
  const TierFacts &factsOf(llvm::StringRef TierName) const;

  std::vector<TierFacts> Tiers;
  bool IsRegion;
};

/// Returns the DroppedGroups with which Proposer::make made this candidate.
unsigned droppedGroups(llvm::StringRef CandidateName);

/// Returns a proposer for each hot kernel, by name.
std::map<std::string, Proposer> proposersFor(const LaunchFacts &Facts);
/// Returns the candidates of each hot kernel, the likeliest to win first.
Candidates propose(const LaunchFacts &Facts);

} // namespace warpheat

#endif
