#include "launcher/Profiles.h"

#include "profile/Counts.h"
#include "support/Messages.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace warpheat {

/// Reads a profile or a standalone .profdata file. Such a file is for the
/// target in its name, or for \p Target if its name has none.
static Expected<Profile> readProfileOrProfdata(StringRef Path,
                                               StringRef Target) {
  if (sys::fs::is_directory(Path))
    return readProfile(Path);
  const StringRef Folder = sys::path::parent_path(Path);
  if (Path == countsPath(Folder, HostTarget) && isProfile(Folder))
    return failure("{0} holds only host counts; name the folder that it is in",
                   Path);
  Expected<std::string> Bytes = readFile(Path);
  if (!Bytes)
    return Bytes.takeError();
  const StringRef FileTarget = targetOfFile(Path);
  return Profile{{(FileTarget == HostTarget ? Target : FileTarget).str(),
                  {.Counts = std::move(*Bytes)}}};
}

static std::string describeMissing(StringRef Path, StringRef Target,
                                   const Profile &Contents,
                                   StringRef TargetFlag) {
  const std::vector<std::string> ProfiledTargets = deviceTargets(Contents);
  if (ProfiledTargets.empty())
    return formatv("{0} has no counts for device code; train on a GPU, or put "
                   "the flag behind -Xarch_host",
                   Path);
  return formatv(
      "{0} has no counts for {1} (it has {2}); train on that GPU, or "
      "build with {3}={4}",
      Path, Target, join(ProfiledTargets, ", "),
      count(ProfiledTargets.front(), '-') > 1 &&
              !ProfiledTargets.front().starts_with("gfx")
          ? "-fopenmp-targets"
          : TargetFlag,
      ProfiledTargets.front());
}

Expected<std::optional<Profile>> ProfileFinder::find(StringRef Path,
                                                     StringRef Target) {
  Expected<Profile> Contents = readProfileOrProfdata(Path, Target);
  if (!Contents)
    return Contents.takeError();
  if (!Contents->contains(Target)) {
    Missing.insert(describeMissing(Path, Target, *Contents, TargetFlag));
    return std::nullopt;
  }
  AnyFound = true;
  return std::move(*Contents);
}

Error ProfileFinder::reportMissing() const {
  if (!AnyFound && !Missing.empty())
    return createStringError(*Missing.begin());
  for (const std::string &Message : Missing)
    say("{0}", Message);
  return Error::success();
}

Error checkProfileFiles(const ProfileFlags &Flags) {
  for (const std::string &Path : Flags.usedProfiles()) {
    if (!sys::fs::is_regular_file(Path))
      continue;
    Expected<std::string> Bytes = readFile(Path);
    if (!Bytes)
      return Bytes.takeError();
    if (Error Failure =
            readCounts(Path, *Bytes, [](NamedInstrProfRecord &) {}).takeError())
      return Failure;
  }
  return Error::success();
}

std::vector<std::string> profileDependencies(const ProfileFlags &Flags) {
  std::vector<std::string> Files;
  for (const std::string &Path : Flags.usedProfiles())
    // A profile's kernels file has a checksum of each of its other files.
    if (sys::fs::exists(Path))
      Files.push_back(isProfile(Path) ? kernelsPath(Path) : Path);
  return Files;
}

Expected<HostRuntime> hostRuntimeFor(const ProfileFlags &Flags,
                                     const LaunchOptions &Options) {
  bool HasVariants = Options.Variants == VariantSet::All;
  for (const std::string &Path : Flags.usedProfiles()) {
    if (!isProfile(Path))
      continue;
    Expected<Profile> Contents = readProfile(Path);
    if (!Contents)
      return Contents.takeError();
    for (const TargetProfile &Part : make_second_range(*Contents))
      HasVariants |= Part.Tuned && Part.Tuned->hasVariants();
  }
  if (Flags.trains())
    return HostRuntime::Trains;
  return HasVariants ? HostRuntime::Dispatches : HostRuntime::None;
}

} // namespace warpheat
