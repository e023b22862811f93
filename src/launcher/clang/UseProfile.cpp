#include "launcher/clang/UseProfile.h"

#include "launcher/Profiles.h"
#include "launcher/clang/OpenMp.h"
#include "launcher/clang/Plugin.h"
#include "launcher/clang/Variants.h"
#include "profile/Counts.h"
#include "profile/RenameRegions.h"
#include "support/Files.h"
#include "support/Messages.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace warpheat {

/// Adds the flags that make \p Compile use the counts in \p Path. \p Bytes are
/// that file's contents, with OpenMP's regions renamed for this build.
static Error addBranchWeights(Job &Compile, StringRef Path, StringRef Bytes,
                              const ScratchFolder &Scratch) {
  const std::string Prefix = Compile.sourcePath() + ":";
  bool FromCoverage = false;
  bool HasRegions = false;
  bool TrainedWithDebugInfo = false;
  Expected<Counts> Parsed =
      readCounts(Path, Bytes, [&](NamedInstrProfRecord &Record) {
        FromCoverage |= Record.Name.starts_with(Prefix);
        HasRegions |= Record.Name.contains(RegionName::Prefix);
        TrainedWithDebugInfo |= Record.Name.contains("_debug__");
      });
  if (!Parsed)
    return Parsed.takeError();
  if (!Parsed->Indexed)
    return failure("{0} is a raw file; `warpheat merge` makes a profile of it",
                   Path);

  const StringRef DebugInfoKind = Compile.joinedValueOf("-debug-info-kind=");
  if (HasRegions &&
      TrainedWithDebugInfo !=
          (!DebugInfoKind.empty() && !DebugInfoKind.starts_with("line-")))
    say("{0} comes from a build {1} -g, in which Clang names OpenMP's regions "
        "differently, so they get no weights; train with the same flags",
        Path, TrainedWithDebugInfo ? "with" : "without");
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
  if (Parsed->fromFrontEnd()) {
    // Clang itself reports how many functions no longer match.
    Compile.Added.insert(Compile.Added.end(),
                         {"-fprofile-instrument-use=clang",
                          "-Wno-error=profile-instr-out-of-date",
                          "-Wno-error=profile-instr-missing",
                          "-Wno-error=profile-instr-unprofiled"});
  } else {
    Compile.Added.insert(Compile.Added.end(), {"-fprofile-instrument-use=llvm",
                                               "-Wno-error=backend-plugin"});
    append_values(Compile.Added, "-mllvm", "-no-pgo-warn-mismatch");
    Compile.plugin().UsedProfile = Path;
  }
  return Error::success();
}

/// Passes the branches that often diverge to the plugin. Files are named
/// without their folders, since the build may run in any folder.
static void addDivergentBranches(Job &Compile, const Sources &BySource) {
  // If warps diverge on at least this share of a branch's visits, its rarer
  // side is not cold for a warp.
  constexpr double MinSplitShare = 0.2;
  std::vector<std::string> Branches;
  for (const auto &[Path, File] : BySource)
    for (const auto &[Position, Branch] : File.Branches)
      if (Branch.splitShare() >= MinSplitShare)
        Branches.push_back(
            formatv("{0}:{1}", sys::path::filename(Path), Position));
  if (Branches.empty())
    return;
  trackLocations(Compile);
  Compile.plugin().DivergentBranches = std::move(Branches);
}

void dependOnProfiles(MutableArrayRef<Job> Jobs, const ProfileFlags &Flags) {
  for (const std::string &Path : profileDependencies(Flags))
    for (Job &Compile : Jobs)
      if (Compile.has("-dependency-file"))
        Compile.Added.push_back("-fdepfile-entry=" + Path);
}

/// Gives \p Compile its variants or its branch weights. Returns an extra
/// compile if one must run just before it.
static Expected<std::optional<Job>> useProfile(MutableArrayRef<Job> Jobs,
                                               Job &Compile, StringRef Path,
                                               Profile &Contents,
                                               const LaunchOptions &Options,
                                               const ScratchFolder &Scratch) {
  const std::string Target = Compile.target().str();
  if (Compile.isOpenMpDeviceCompile())
    if (Error Failure = renameRegions(Contents, Target,
                                      regionsOf(Compile, Jobs, Scratch), Path))
      return Failure;
  const TargetProfile &Part = Contents.find(Target)->second;
  const Candidates Requested =
      variantsToBuild(Contents, Target, Options.Variants);
  // The device link adds its own call graph profile, and aborts if the module
  // already has one.
  if (Compile.isOpenMpDeviceCompile() ||
      (Compile.isHipDeviceCompile() && Compile.has("-fgpu-rdc")))
    Compile.plugin().NoCallGraph = true;
  std::optional<Job> ExtraCompile;
  Job *UsesWeights = nullptr;
  if (Requested.empty() && (!Part.Tuned || Part.Tuned->BranchWeights))
    UsesWeights = &Compile;
  if (!Requested.empty() && Compile.runsPasses()) {
    if (Error Failure = addVariants(Jobs, Compile, Requested, Options, Scratch)
                            .moveInto(ExtraCompile))
      return Failure;
    UsesWeights = ExtraCompile ? &*ExtraCompile : nullptr;
  }
  if (!UsesWeights)
    return ExtraCompile;
  if (Error Failure = addBranchWeights(
          *UsesWeights, isProfile(Path) ? countsPath(Path, Target) : Path.str(),
          Part.Counts, Scratch))
    return Failure;
  addDivergentBranches(*UsesWeights, Part.BySource);
  return ExtraCompile;
}

Error useProfiles(std::vector<Job> &Jobs, const ProfileFlags &Flags,
                  const LaunchOptions &Options, const ScratchFolder &Scratch) {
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
    std::optional<Job> ExtraCompile;
    if (Error Failure =
            useProfile(Jobs, Compile, Path, *Contents, Options, Scratch)
                .moveInto(ExtraCompile))
      return Failure;
    if (ExtraCompile)
      Jobs.insert(Jobs.begin() + static_cast<ptrdiff_t>(I++),
                  std::move(*ExtraCompile));
  }

  if (Error Failure = Finder.reportMissing())
    return Failure;
  Expected<HostRuntime> Runtime = hostRuntimeFor(Flags, Options);
  if (!Runtime)
    return Runtime.takeError();
  for (Job &Compile : Jobs)
    if (*Runtime == HostRuntime::Dispatches && Compile.runsPasses() &&
        !Compile.isDeviceCompile())
      Compile.plugin().Runtime = *Runtime;
  return Error::success();
}

} // namespace warpheat
