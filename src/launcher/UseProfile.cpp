#include "launcher/UseProfile.h"

#include "launcher/OpenMp.h"
#include "launcher/Plugin.h"
#include "launcher/Variants.h"
#include "profile/Counts.h"
#include "profile/RenameRegions.h"
#include "support/Files.h"
#include "support/Messages.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace warpheat {

/// A lone .profdata is for the target in its name, or else for any.
static Expected<Profile> readEither(StringRef Path, StringRef Target) {
  if (sys::fs::is_directory(Path))
    return readProfile(Path);
  const StringRef Folder = sys::path::parent_path(Path);
  if (Path == countsPath(Folder, HostTarget) && isProfile(Folder))
    return failure("{0} holds only host counts; name the folder that it is in",
                   Path);
  Expected<std::string> Bytes = readFile(Path);
  if (!Bytes)
    return Bytes.takeError();
  const StringRef Named = targetOfFile(Path);
  return Profile{{(Named == HostTarget ? Target : Named).str(),
                  {.Counts = std::move(*Bytes)}}};
}

static std::string describeMissing(StringRef Path, StringRef Target,
                                   const Profile &Contents,
                                   StringRef TargetFlag) {
  const std::vector<std::string> Others = deviceTargets(Contents);
  if (Others.empty())
    return formatv("{0} has no counts for device code; train on a GPU, or put "
                   "the flag behind -Xarch_host",
                   Path);
  return formatv(
      "{0} has no counts for {1} (it has {2}); train on that GPU, or "
      "build with {3}={4}",
      Path, Target, join(Others, ", "),
      count(Others.front(), '-') > 1 && !Others.front().starts_with("gfx")
          ? "-fopenmp-targets"
          : TargetFlag,
      Others.front());
}

Expected<std::optional<Profile>> ProfileFinder::find(StringRef Path,
                                                     StringRef Target) {
  Expected<Profile> Contents = readEither(Path, Target);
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

/// \p Bytes are those of \p Path, but for the names of OpenMP's regions.
static Error addBranchWeights(Job &Compile, StringRef Path, StringRef Bytes,
                              const ScratchFolder &Scratch) {
  const std::string Prefix = Compile.sourcePath() + ":";
  bool FromCoverage = false;
  bool HasRegions = false;
  bool WasForDebugging = false;
  Expected<Counts> Read =
      readCounts(Path, Bytes, [&](NamedInstrProfRecord &Record) {
        FromCoverage |= Record.Name.starts_with(Prefix);
        HasRegions |= Record.Name.contains(RegionName::Prefix);
        WasForDebugging |= Record.Name.contains("_debug__");
      });
  if (!Read)
    return Read.takeError();
  if (!Read->Indexed)
    return failure("{0} is a raw file; `warpheat merge` makes a profile of it",
                   Path);

  const StringRef Debugging = Compile.joinedValueOf("-debug-info-kind=");
  if (HasRegions && WasForDebugging !=
                        (!Debugging.empty() && !Debugging.starts_with("line-")))
    say("{0} is of a build {1} -g, where Clang names OpenMP's regions "
        "otherwise, so they get no weights; train with the same flags",
        Path, WasForDebugging ? "with" : "without");
  std::string File = Path.str();
  if (Compile.isOpenMpDeviceCompile()) {
    File = fileFor(Compile, ".profdata", Scratch);
    if (Error Failure = writeFile(File, Bytes))
      return Failure;
  }
  Compile.Added.push_back("-fprofile-instrument-use-path=" + File);
  // Control height reduction copies barriers into both sides of a divergent
  // branch, which is a miscompile.
  Compile.Added.insert(Compile.Added.end(), {"-mllvm", "-disable-chr"});
  if (FromCoverage)
    Compile.Added.insert(Compile.Added.end(),
                         {"-main-file-name", Compile.sourcePath()});
  if (Read->fromFrontEnd()) {
    // Clang itself says how many functions no longer match.
    Compile.Added.insert(Compile.Added.end(),
                         {"-fprofile-instrument-use=clang",
                          "-Wno-error=profile-instr-out-of-date",
                          "-Wno-error=profile-instr-missing",
                          "-Wno-error=profile-instr-unprofiled"});
  } else {
    Compile.Added.insert(Compile.Added.end(), {"-fprofile-instrument-use=llvm",
                                               "-Wno-error=backend-plugin"});
    addPlugin(Compile, {"-no-pgo-warn-mismatch",
                        ("-warpheat-used-profile=" + Path).str()});
  }
  return Error::success();
}

/// Files go by their last name, since the build may run in any folder.
static Error addDivergent(Job &Compile, const Sources &Counted,
                          const ScratchFolder &Scratch) {
  // Of a branch's visits. From here on, its rarer way is not cold for a warp.
  constexpr double MinSplitShare = 0.2;
  std::string Places;
  for (const auto &[Path, File] : Counted)
    for (const auto &[Where, Branch] : File.Branches)
      if (Branch.splitShare() >= MinSplitShare)
        Places += formatv("{0}:{1}\n", sys::path::filename(Path), Where);
  if (Places.empty())
    return Error::success();
  const std::string List = fileFor(Compile, ".divergent", Scratch);
  trackLocations(Compile);
  addPlugin(Compile, {"-warpheat-divergent=" + List});
  return writeFile(List, Places);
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
    // That file has a checksum of each of the others.
    if (sys::fs::exists(Path))
      Files.push_back(isProfile(Path) ? kernelsPath(Path) : Path);
  return Files;
}

void dependOnProfiles(MutableArrayRef<Job> Jobs, const ProfileFlags &Flags) {
  for (const std::string &Path : profileDependencies(Flags))
    for (Job &Step : Jobs)
      if (Step.has("-dependency-file"))
        Step.Added.push_back("-fdepfile-entry=" + Path);
}

Expected<bool> needsDispatch(const ProfileFlags &Flags) {
  bool HasVariants = buildsAllCandidates();
  for (const std::string &Path : Flags.usedProfiles()) {
    if (!isProfile(Path))
      continue;
    Expected<Profile> Contents = readProfile(Path);
    if (!Contents)
      return Contents.takeError();
    for (const TargetProfile &Part : make_second_range(*Contents))
      HasVariants |= Part.Tuned && Part.Tuned->hasVariants();
  }
  return HasVariants;
}

static Error addDispatch(MutableArrayRef<Job> Jobs, const ProfileFlags &Flags) {
  bool HasVariants = false;
  if (Error Failure = needsDispatch(Flags).moveInto(HasVariants))
    return Failure;
  for (Job &Step : Jobs)
    if (HasVariants && Step.runsPasses() && !Step.isDeviceCompile())
      addPlugin(Step, {"-warpheat-dispatch"});
  return Error::success();
}

/// May return another compile, to run just before this one.
static Expected<std::optional<Job>> useProfile(MutableArrayRef<Job> Jobs,
                                               Job &Compile, StringRef Path,
                                               Profile &Contents,
                                               const ScratchFolder &Scratch) {
  const std::string Target = Compile.target().str();
  if (Compile.isOpenMpDeviceCompile())
    if (Error Failure = renameRegions(Contents, Target,
                                      regionsOf(Compile, Jobs, Scratch), Path))
      return Failure;
  const TargetProfile &Part = Contents.find(Target)->second;
  const Candidates Wanted =
      wantedVariants(Contents, Target, variantSetOfBuild());
  // A device link makes another, and then aborts at having two.
  if (Compile.isOpenMpDeviceCompile() ||
      (Compile.isHipDeviceCompile() && Compile.has("-fgpu-rdc")))
    addPlugin(Compile, {"-warpheat-no-call-graph"});
  std::optional<Job> Twin;
  Job *Weighed = nullptr;
  if (Wanted.empty() && (!Part.Tuned || Part.Tuned->BranchWeights))
    Weighed = &Compile;
  if (!Wanted.empty() && Compile.runsPasses()) {
    if (Error Failure =
            addVariants(Jobs, Compile, Wanted, Scratch).moveInto(Twin))
      return Failure;
    Weighed = Twin ? &*Twin : nullptr;
  }
  if (!Weighed)
    return Twin;
  if (Error Failure = addBranchWeights(
          *Weighed, isProfile(Path) ? countsPath(Path, Target) : Path.str(),
          Part.Counts, Scratch))
    return Failure;
  if (Error Failure = addDivergent(*Weighed, Part.BySource, Scratch))
    return Failure;
  return Twin;
}

Error useProfiles(std::vector<Job> &Jobs, const ProfileFlags &Flags,
                  const ScratchFolder &Scratch) {
  ProfileFinder Finder("--offload-arch");
  for (size_t I = 0; I < Jobs.size(); ++I) {
    Job &Compile = Jobs[I];
    const StringRef Target = Compile.target();
    const std::string &Path =
        Flags.deviceMode(Compile.valueOf("-target-cpu")).Use;
    if (Path.empty() || !Compile.isDeviceCompile())
      continue;
    std::optional<Profile> Contents;
    if (Error Failure = Finder.find(Path, Target).moveInto(Contents))
      return Failure;
    if (!Contents)
      continue;
    std::optional<Job> Weighted;
    if (Error Failure = useProfile(Jobs, Compile, Path, *Contents, Scratch)
                            .moveInto(Weighted))
      return Failure;
    if (Weighted)
      Jobs.insert(Jobs.begin() + static_cast<ptrdiff_t>(I++),
                  std::move(*Weighted));
  }

  if (Error Failure = Finder.reportMissing())
    return Failure;
  return addDispatch(Jobs, Flags);
}

} // namespace warpheat
