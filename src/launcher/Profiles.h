// Finds and checks the profiles that a compiler command names.

#ifndef WARPHEAT_LAUNCHER_PROFILES_H
#define WARPHEAT_LAUNCHER_PROFILES_H

#include "launcher/LaunchOptions.h"
#include "launcher/ProfileFlags.h"
#include "passes/CompileJob.h"

#include <set>

namespace warpheat {

/// Reads the profiles for the targets of one command.
class ProfileFinder {
public:
  /// \p TargetFlag is the compiler's flag for naming a GPU.
  explicit ProfileFinder(llvm::StringRef TargetFlag) : TargetFlag(TargetFlag) {}

  /// Returns nothing if the profile has no counts for the target.
  llvm::Expected<std::optional<Profile>> find(llvm::StringRef Path,
                                              llvm::StringRef Target);
  /// Reports the targets that had no counts. Returns an error if no target had
  /// any.
  llvm::Error reportMissing() const;

private:
  llvm::StringRef TargetFlag;
  std::set<std::string> Missing;
  bool AnyFound = false;
};

/// Reads each standalone .profdata file that device code uses, and returns an
/// error if one is damaged.
llvm::Error checkProfileFiles(const ProfileFlags &Flags);

/// Returns the files that a depfile must list, so that a change of profile
/// rebuilds what used it.
std::vector<std::string> profileDependencies(const ProfileFlags &Flags);

/// Returns the runtime that host code needs. If there may be variants, all host
/// code needs one, since any of it may launch a kernel, change its attributes
/// or reset its device.
llvm::Expected<HostRuntime> hostRuntimeFor(const ProfileFlags &Flags,
                                           const LaunchOptions &Options);

} // namespace warpheat

#endif
