#ifndef WARPHEAT_LAUNCHER_PROFILEFLAGS_H
#define WARPHEAT_LAUNCHER_PROFILEFLAGS_H

#include "support/Process.h"

#include <set>

namespace warpheat {

enum class CounterKind : uint8_t { None, Ir, FrontEnd };

/// What the flags ask of one compile.
struct ProfileMode {
  CounterKind Counters = CounterKind::None;
  /// The raw file's name when LLVM_PROFILE_FILE is not set.
  std::string RawPattern;
  bool CoverageMapping = false;
  bool Mcdc = false;
  /// The path of the profile or .profdata file to use, or empty.
  std::string Use;

  bool mapsCoverage() const {
    return CoverageMapping && Counters == CounterKind::FrontEnd;
  }
};

/// Returns true if the word after \p Word is its value, even if it looks like a
/// flag.
bool takesNextWord(llvm::StringRef Word);

/// The profile flags of a compiler command, with the compiles that each is for.
class ProfileFlags {
public:
  /// \p DefaultProfile is used for device code unless a flag says otherwise.
  static llvm::Expected<ProfileFlags> parse(const Command &Words,
                                            llvm::StringRef DefaultProfile);

  bool empty() const { return Flags.empty(); }
  /// Returns true if the device code of some target makes or uses a profile.
  bool concernDevice() const;
  /// Returns the command with only the profile flags for host code, which the
  /// compiler handles itself.
  const Command &hostCommand() const { return Host; }

  /// Returns a copy in which the unscoped flags that device code uses apply
  /// only to device code. Flags behind -Xarch_host are unchanged.
  llvm::Expected<ProfileFlags> unsharedWithHost() const;

  const ProfileMode &deviceMode(llvm::StringRef Target) const;
  /// Returns the targets that are named after -Xarch_, such as "sm_90".
  std::vector<std::string> namedTargets() const;
  /// Returns the profiles and .profdata files that device code uses.
  std::set<std::string> usedProfiles() const;
  /// Returns the default name of the raw files, or "" if no target's device
  /// code is instrumented.
  std::string rawPattern() const;
  /// Returns true if some target's device code is instrumented.
  bool trains() const { return !rawPattern().empty(); }

private:
  /// A profile flag and its scope, which is spelled as after -Xarch_. An empty
  /// scope means every compile.
  struct Flag {
    std::string Scope;
    std::string Text;
  };

  void split(const Command &Words);
  llvm::Error resolveDeviceModes(llvm::StringRef DefaultProfile);
  llvm::Error addHostFlags();
  llvm::Expected<ProfileMode> resolve(llvm::StringRef Side,
                                      llvm::StringRef Target) const;

  std::vector<Flag> Flags;
  /// The command without any profile flags.
  Command Bare;
  Command Host;
  /// The mode of each target that a flag names. The key "device" is for all
  /// other targets.
  std::map<std::string, ProfileMode, std::less<>> DeviceModes;
};

} // namespace warpheat

#endif
