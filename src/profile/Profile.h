// A profile is a folder: `<target>.profdata` for each target, and kernels.json.
// docs/formats.md describes both.

#ifndef WARPHEAT_PROFILE_PROFILE_H
#define WARPHEAT_PROFILE_PROFILE_H

#include "profile/Candidate.h"
#include "profile/LaunchFacts.h"
#include "profile/Sources.h"

#include "llvm/Support/Error.h"

#include <map>
#include <string>
#include <vector>

namespace warpheat {

/// What became of a candidate.
struct Verdict {
  static constexpr const char *Kept = "kept";
  /// The candidate was timed, and was not the clear winner of its tier.
  static constexpr const char *Lost = "lost";
  static constexpr const char *Untimed = "not timed";
  /// The candidate was not built.
  static constexpr const char *Declined = "declined";
  /// The candidate's results differed, or a run with it failed.
  static constexpr const char *Dropped = "dropped";
  /// The candidate's results could not be compared, and the user gave no check.
  static constexpr const char *Uncompared = "not compared";

  std::string Outcome;
  /// Why the candidate had this outcome or, if it was kept, what it assumes.
  std::string Reason;
  /// The kernel's time without and with the candidate, or zero if not timed.
  uint64_t BeforeNs = 0;
  uint64_t AfterNs = 0;
  /// How the candidate's results were checked, if it was kept.
  std::string Checked;
  /// Whether the candidate went untimed because no launch passed its guard.
  /// Only the search needs this, so it is not stored.
  bool FailedGuard = false;

  double speedup() const {
    return static_cast<double>(BeforeNs) / static_cast<double>(AfterNs);
  }

  void members(auto &Map) {
    Map("outcome", Outcome);
    Map.optional("reason", Reason);
    Map.optional("before_ns", BeforeNs);
    Map.optional("after_ns", AfterNs);
    Map.optional("checked", Checked);
  }
};

struct KernelResult {
  /// The kernel's mangled name.
  std::string Name;
  uint64_t Launches = 0;
  /// The total time of all launches, in the plain build and in the kept build.
  uint64_t BeforeNs = 0;
  uint64_t AfterNs = 0;
  /// The kept candidates, in the order in which their guards are tried.
  std::vector<Candidate> Variants;
  /// Maps each candidate's name to its verdict.
  std::map<std::string, Verdict> Verdicts;
  /// The fingerprints of the PTX that the variants were lifted from, if any.
  std::vector<std::string> Fingerprints;
  /// The line of the lambda that the kernel was made for; zero if not known.
  unsigned Line = 0;

  void members(auto &Map) {
    Map("name", Name);
    Map("launches", Launches);
    Map("before_ns", BeforeNs);
    Map("after_ns", AfterNs);
    Map.optional("variants", Variants);
    Map.optional("verdicts", Verdicts);
    Map.optional("fingerprints", Fingerprints);
    Map.optional("line", Line);
  }
};

/// What `optimize` decided for one target, and the evidence.
struct Tuning {
  std::string Gpu;
  bool BranchWeights = false;
  std::string Reason;
  /// The results, sorted by kernel name.
  std::vector<KernelResult> Kernels;
  /// The wall time of the user's commands, with the plain build and with the
  /// kept build. Both are zero in the profiles of earlier versions.
  uint64_t RunBeforeNs = 0;
  uint64_t RunAfterNs = 0;

  bool hasVariants() const {
    return llvm::any_of(Kernels, [](const KernelResult &Kernel) {
      return !Kernel.Variants.empty();
    });
  }
  bool changesBuild() const { return BranchWeights || hasVariants(); }

  void members(auto &Map) {
    Map("gpu", Gpu);
    Map("branch_weights", BranchWeights);
    Map("reason", Reason);
    Map("kernels", Kernels);
    Map.optional("run_before_ns", RunBeforeNs);
    Map.optional("run_after_ns", RunAfterNs);
  }
};

struct TargetProfile {
  /// The bytes of an indexed LLVM profile.
  std::string Counts;
  std::optional<Tuning> Tuned;
  /// Only the host target has launch facts, since the host makes the launches.
  LaunchFacts Launches;
  /// The counts by source position, if the build used --heat or --divergence.
  Sources BySource;
};

/// Maps each target, including HostTarget, to its part of the profile.
using Profile = std::map<std::string, TargetProfile, std::less<>>;

/// Returns true if the folder has a kernels.json, whoever wrote that.
bool isProfile(llvm::StringRef Folder);
/// Returns true if Warpheat wrote the profile, even if it was damaged later.
bool isOwnProfile(llvm::StringRef Folder);
std::string kernelsPath(llvm::StringRef Folder);
std::string countsPath(llvm::StringRef Folder, llvm::StringRef Target);
std::vector<std::string> deviceTargets(const Profile &Contents);
const LaunchFacts &launchFacts(const Profile &Contents);
/// Returns the line of the lambda that a kernel was made for, from a tuning or
/// else from the heat. Returns zero if neither has it.
unsigned lambdaLine(const Profile &Contents, llvm::StringRef Kernel);
/// Fills in each missing KernelResult::Line from \p Contents.
void addLambdaLines(Tuning &Tuned, const Profile &Contents);

llvm::Expected<Profile> readProfile(llvm::StringRef Folder);

/// Fails if writeProfile would, except for a full disk. Changes nothing.
llvm::Error checkWritable(llvm::StringRef Folder);
/// Writes the profile. On failure, an existing profile is left unchanged.
llvm::Error writeProfile(llvm::StringRef Folder, const Profile &Contents);

} // namespace warpheat

#endif
