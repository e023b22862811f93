#include "launcher/ProfileFlags.h"

#include "launcher/Compilers.h"
#include "support/Files.h"
#include "support/Messages.h"

#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral DeviceScope = "device";
static constexpr StringLiteral HostScope = "host";

/// Applies the flag \p Text to \p Mode. Returns false if it is not a profile
/// flag.
static bool applyFlag(StringRef Text, ProfileMode &Mode) {
  const auto [Name, Value] = Text.split('=');
  auto DisableCounters = [&](CounterKind Kind) {
    if (Mode.Counters == Kind)
      Mode.Counters = CounterKind::None;
  };
  if (Name == "-fprofile-generate") {
    Mode.Counters = CounterKind::Ir;
    Mode.RawPattern = joinPath(Value, "default_%m.profraw");
  } else if (Name == "-fprofile-instr-generate") {
    Mode.Counters = CounterKind::FrontEnd;
    Mode.RawPattern = Value.empty() ? "default.profraw" : Value;
  } else if (Name == "-fno-profile-generate") {
    DisableCounters(CounterKind::Ir);
  } else if (Name == "-fno-profile-instr-generate") {
    DisableCounters(CounterKind::FrontEnd);
  } else if (Name == "-fprofile-use" || Name == "-fprofile-instr-use") {
    Mode.Use = Value.empty() ? "default.profdata" : Value;
  } else if (Name == "-fno-profile-use" || Name == "-fno-profile-instr-use") {
    Mode.Use.clear();
  } else if (Name == "-fcoverage-mapping" || Name == "-fno-coverage-mapping") {
    Mode.CoverageMapping = !Name.starts_with("-fno-");
  } else if (Name == "-fcoverage-mcdc" || Name == "-fno-coverage-mcdc") {
    Mode.Mcdc = !Name.starts_with("-fno-");
  } else {
    // Device counts are exact under any value.
    return Name == "-fprofile-update";
  }
  return true;
}

static bool isProfileFlag(StringRef Text) {
  ProfileMode Unused;
  return applyFlag(Text, Unused);
}

/// Returns the scope that -Xarch_ selects with \p Name. Clang also accepts a
/// triple's architecture there.
static std::string scopeNamed(StringRef Name) {
  const Triple Parsed(Name);
  if (Parsed.getArch() == Triple::UnknownArch)
    return Name.str();
  return (Parsed.isGPU() ? DeviceScope : HostScope).str();
}

bool takesNextWord(StringRef Word) {
  return (Word.starts_with("-X") && !Word.contains('=')) ||
         is_contained({"-mllvm", "-o", "--compiler-options"}, Word);
}

void ProfileFlags::split(const Command &Words) {
  // With nvcc, unscoped flags apply only to device code. Its host compiler is
  // usually GCC, which has a different kind of profile.
  const std::string DefaultScope = isNvcc(Words) ? DeviceScope.str() : "";
  for (size_t I = 0; I < Words.size(); ++I) {
    StringRef Word = Words[I];
    const bool HasValue = takesNextWord(Word) && I + 1 < Words.size();
    auto [Name, Value] = Word.split('=');
    if (HasValue && isProfileFlag(Words[I + 1]) &&
        Word.consume_front("-Xarch_")) {
      Flags.push_back({scopeNamed(Word), Words[++I]});
    } else if (Name == "-Xopenmp-target" && I + 1 < Words.size() &&
               isProfileFlag(Words[I + 1])) {
      Flags.push_back({DeviceScope.str(), Words[++I]});
    } else if (Name.consume_back("-gpu") && isProfileFlag(Name)) {
      Flags.push_back({DeviceScope.str(), (Name + "=" + Value).str()});
    } else if (isProfileFlag(Word)) {
      Flags.push_back({DefaultScope, Word.str()});
    } else {
      Bare.push_back(Word.str());
      if (HasValue)
        Bare.push_back(Words[++I]);
    }
  }
}

Expected<ProfileMode> ProfileFlags::resolve(StringRef Side,
                                            StringRef Target) const {
  ProfileMode Mode;
  for (const auto &[Scope, Text] : Flags) {
    if (!Scope.empty() && Scope != Side && Scope != Target)
      continue;
    const CounterKind Before = Mode.Counters;
    applyFlag(Text, Mode);
    if (Before != CounterKind::None && Mode.Counters != CounterKind::None &&
        Before != Mode.Counters)
      return failure("{0} code has both -fprofile-generate and "
                     "-fprofile-instr-generate; keep one",
                     Side);
  }
  if (Mode.Counters != CounterKind::None && !Mode.Use.empty())
    return failure("{0} code has flags both to make a profile and to use one; "
                   "keep one",
                   Side);
  if (Mode.Mcdc && !Mode.CoverageMapping)
    return failure("-fcoverage-mcdc for {0} code needs -fcoverage-mapping",
                   Side);
  return Mode;
}

Error ProfileFlags::resolveDeviceModes(StringRef DefaultProfile) {
  DeviceModes[DeviceScope.str()] = {};
  for (const Flag &Entry : Flags)
    if (!Entry.Scope.empty() && Entry.Scope != HostScope)
      DeviceModes[Entry.Scope] = {};

  for (auto &[Target, Mode] : DeviceModes) {
    if (Error Failure = resolve(DeviceScope, Target).moveInto(Mode))
      return Failure;
    if (Mode.Counters == CounterKind::None && Mode.Use.empty())
      Mode.Use = DefaultProfile;
  }
  return Error::success();
}

/// Turns -fprofile-instr-use= into -fprofile-use=. Only that spelling accepts a
/// folder, and it accepts either kind of counters.
static std::string spellForHost(StringRef Text) {
  return (Text.consume_front("-fprofile-instr-use=") ? "-fprofile-use=" + Text
                                                     : Twine(Text))
      .str();
}

/// Builds the host command. A coverage flag applies only to the compiles that
/// have front-end counters.
Error ProfileFlags::addHostFlags() {
  Expected<ProfileMode> HostMode = resolve(HostScope, HostScope);
  if (!HostMode)
    return HostMode.takeError();
  bool WantsCoverage = HostMode->CoverageMapping;
  bool MapsCoverage = HostMode->mapsCoverage();
  for (const ProfileMode &Mode : make_second_range(DeviceModes)) {
    WantsCoverage |= Mode.CoverageMapping;
    MapsCoverage |= Mode.mapsCoverage();
  }
  if (WantsCoverage && !MapsCoverage)
    return failure("-fcoverage-mapping needs -fprofile-instr-generate");

  Command HostFlags;
  for (const auto &[Scope, Text] : Flags)
    if ((Scope.empty() || Scope == HostScope) &&
        (HostMode->mapsCoverage() ||
         !StringRef(Text).starts_with("-fcoverage-")))
      HostFlags.push_back(spellForHost(Text));
  Host = Bare;
  if (isNvcc(Host)) {
    for (std::string &Word : HostFlags)
      Word.insert(0, "-Xcompiler=");
  } else if (concernDevice() && !HostFlags.empty()) {
    // The driver would warn that these flags are unused in a device-only
    // compile.
    HostFlags.insert(HostFlags.begin(), "--start-no-unused-arguments");
    HostFlags.emplace_back("--end-no-unused-arguments");
  }
  Host.insert(find(Host, "--"), HostFlags.begin(), HostFlags.end());
  return Error::success();
}

Expected<ProfileFlags> ProfileFlags::parse(const Command &Words,
                                           StringRef DefaultProfile) {
  ProfileFlags Parsed;
  Parsed.split(Words);
  if (Error Failure = Parsed.resolveDeviceModes(DefaultProfile))
    return Failure;
  if (Error Failure = Parsed.addHostFlags())
    return Failure;
  return Parsed;
}

Expected<ProfileFlags> ProfileFlags::unsharedWithHost() const {
  ProfileFlags Narrowed = *this;
  for (auto &[Scope, Text] : Narrowed.Flags) {
    ProfileMode FlagMode;
    applyFlag(Text, FlagMode);
    const bool IsUsedByDevice =
        FlagMode.Use.empty() ? trains() : usedProfiles().contains(FlagMode.Use);
    if (Scope.empty() && IsUsedByDevice &&
        !StringRef(Text).starts_with("-fno-"))
      Scope = DeviceScope;
  }
  if (Error Failure = Narrowed.addHostFlags())
    return Failure;
  return Narrowed;
}

bool ProfileFlags::concernDevice() const {
  return any_of(make_second_range(DeviceModes), [](const ProfileMode &Mode) {
    return Mode.Counters != CounterKind::None || !Mode.Use.empty();
  });
}

const ProfileMode &ProfileFlags::deviceMode(StringRef Target) const {
  const auto Match = DeviceModes.find(Target);
  return Match != DeviceModes.end() ? Match->second
                                    : DeviceModes.at(DeviceScope.str());
}

std::vector<std::string> ProfileFlags::namedTargets() const {
  std::vector<std::string> Targets;
  for (const std::string &Scope : make_first_range(DeviceModes))
    if (Scope != DeviceScope)
      Targets.push_back(Scope);
  return Targets;
}

std::set<std::string> ProfileFlags::usedProfiles() const {
  std::set<std::string> Paths;
  for (const ProfileMode &Mode : make_second_range(DeviceModes))
    if (!Mode.Use.empty())
      Paths.insert(Mode.Use);
  return Paths;
}

std::string ProfileFlags::rawPattern() const {
  for (const ProfileMode &Mode : make_second_range(DeviceModes))
    if (Mode.Counters != CounterKind::None)
      return Mode.RawPattern;
  return "";
}

} // namespace warpheat
