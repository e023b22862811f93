#ifndef WARPHEAT_LAUNCHER_USEPROFILE_H
#define WARPHEAT_LAUNCHER_USEPROFILE_H

#include "launcher/Job.h"
#include "launcher/ProfileFlags.h"
#include "profile/Profile.h"
#include "support/Files.h"

namespace warpheat {

/// Checks the profiles that \p Flags name, and gives each device compile its
/// variants or its counts. A target without counts is built plainly, with a
/// message, unless no target has any.
llvm::Error useProfiles(std::vector<Job> &Jobs, const ProfileFlags &Flags,
                        const ScratchFolder &Scratch);

/// Names the profiles in depfiles, so that a change rebuilds what used them.
void dependOnProfiles(llvm::MutableArrayRef<Job> Jobs,
                      const ProfileFlags &Flags);

/// The files that a depfile lists for that.
std::vector<std::string> profileDependencies(const ProfileFlags &Flags);

/// True if there may be variants. Then all host code needs the runtime, since
/// any may launch a kernel, change its attributes or reset its device.
llvm::Expected<bool> needsDispatch(const ProfileFlags &Flags);

/// Reads the profiles for one command's targets.
class ProfileFinder {
public:
  /// The flag is the compiler's for naming a GPU.
  explicit ProfileFinder(llvm::StringRef TargetFlag) : TargetFlag(TargetFlag) {}

  /// Nothing if it has no counts for the target.
  llvm::Expected<std::optional<Profile>> find(llvm::StringRef Path,
                                              llvm::StringRef Target);
  /// Says which targets had none; an error if all of them.
  llvm::Error reportMissing() const;

private:
  llvm::StringRef TargetFlag;
  std::set<std::string> Missing;
  bool AnyFound = false;
};

/// Reads each lone .profdata that device code uses, and names a damaged one.
llvm::Error checkProfileFiles(const ProfileFlags &Flags);

} // namespace warpheat

#endif
