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
  /// A profile or a .profdata, or empty.
  std::string Use;

  bool mapsCoverage() const {
    return CoverageMapping && Counters == CounterKind::FrontEnd;
  }
};

/// True if the next word belongs to this one, whatever it looks like.
bool takesNextWord(llvm::StringRef Word);

/// The profile flags of a compiler command, with the compiles that each is for.
class ProfileFlags {
public:
  /// \p DefaultProfile is used for device code unless a flag says otherwise.
  static llvm::Expected<ProfileFlags> parse(const Command &Words,
                                            llvm::StringRef DefaultProfile);

  bool empty() const { return Flags.empty(); }
  /// True if device code of some target makes or uses a profile.
  bool concernDevice() const;
  /// The command with only the flags for host code, which the compiler handles.
  const Command &hostCommand() const { return Host; }

  /// Returns these flags, but those that device code takes no longer apply to
  /// host code too, unless they name it.
  llvm::Expected<ProfileFlags> unsharedWithHost() const;

  const ProfileMode &deviceMode(llvm::StringRef Target) const;
  /// Those that follow an -Xarch_, such as "sm_90".
  std::vector<std::string> namedTargets() const;
  /// The profiles and .profdata files that device code uses.
  std::set<std::string> usedProfiles() const;
  /// Empty unless device code of some target is instrumented.
  std::string rawPattern() const;

private:
  /// A flag and its scope, as after -Xarch_; empty for every compile.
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
  /// The command without any of them.
  Command Bare;
  Command Host;
  /// By the scopes that flags name; "device" is for any other target.
  std::map<std::string, ProfileMode, std::less<>> DeviceModes;
};

} // namespace warpheat

#endif
