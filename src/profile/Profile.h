// A profile is a folder: `<target>.profdata` for each target, and kernels.json.
// docs/formats.md describes both.

#ifndef WARPHEAT_PROFILE_PROFILE_H
#define WARPHEAT_PROFILE_PROFILE_H

#include "llvm/Support/Error.h"
#include "llvm/Support/JSON.h"

#include <map>
#include <string>
#include <vector>

namespace warpheat {

struct KernelResult {
  /// Mangled.
  std::string Name;
  uint64_t Launches = 0;
  /// All launches together, in the plain build and in the one that was kept.
  uint64_t BeforeNs = 0;
  uint64_t AfterNs = 0;
};

/// What `optimize` decided for one target, and the evidence.
struct Tuning {
  std::string Gpu;
  bool BranchWeights = false;
  std::string Reason;
  /// Sorted by name.
  std::vector<KernelResult> Kernels;
};

llvm::json::Value toJSON(const Tuning &Tuned);

struct TargetProfile {
  /// The bytes of an indexed LLVM profile.
  std::string Counts;
  std::optional<Tuning> Tuned;
};

/// By target, the host's among them.
using Profile = std::map<std::string, TargetProfile, std::less<>>;

bool isProfile(llvm::StringRef Folder);
std::string countsPath(llvm::StringRef Folder, llvm::StringRef Target);
std::vector<std::string> deviceTargets(const Profile &Contents);

llvm::Expected<Profile> readProfile(llvm::StringRef Folder);

/// Fails if writeProfile would, but for a full disk. Changes nothing.
llvm::Error checkWritable(llvm::StringRef Folder);
/// On failure, a profile that was there is as it was.
llvm::Error writeProfile(llvm::StringRef Folder, const Profile &Contents);

} // namespace warpheat

#endif
