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
    append_values(Compile.Added, "-mllvm", "-no-pgo-warn-mismatch");
    Compile.plugin().UsedProfile = Path;
  }
  return Error::success();
}

/// Files go by their last name, since the build may run in any folder.
static void addDivergent(Job &Compile, const Sources &Counted) {
  // Of a branch's visits. From here on, its rarer way is not cold for a warp.
  constexpr double MinSplitShare = 0.2;
  std::vector<std::string> Branches;
  for (const auto &[Path, File] : Counted)
    for (const auto &[Where, Branch] : File.Branches)
      if (Branch.splitShare() >= MinSplitShare)
        Branches.push_back(
            formatv("{0}:{1}", sys::path::filename(Path), Where));
  if (Branches.empty())
    return;
  trackLocations(Compile);
  Compile.plugin().DivergentBranches = std::move(Branches);
}

void dependOnProfiles(MutableArrayRef<Job> Jobs, const ProfileFlags &Flags) {
  for (const std::string &Path : profileDependencies(Flags))
    for (Job &Step : Jobs)
      if (Step.has("-dependency-file"))
        Step.Added.push_back("-fdepfile-entry=" + Path);
}

/// May return another compile, to run just before this one.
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
  const Candidates Wanted = wantedVariants(Contents, Target, Options.Variants);
  // A device link makes another, and then aborts at having two.
  if (Compile.isOpenMpDeviceCompile() ||
      (Compile.isHipDeviceCompile() && Compile.has("-fgpu-rdc")))
    Compile.plugin().NoCallGraph = true;
  std::optional<Job> Twin;
  Job *Weighed = nullptr;
  if (Wanted.empty() && (!Part.Tuned || Part.Tuned->BranchWeights))
    Weighed = &Compile;
  if (!Wanted.empty() && Compile.runsPasses()) {
    if (Error Failure =
            addVariants(Jobs, Compile, Wanted, Options, Scratch).moveInto(Twin))
      return Failure;
    Weighed = Twin ? &*Twin : nullptr;
  }
  if (!Weighed)
    return Twin;
  if (Error Failure = addBranchWeights(
          *Weighed, isProfile(Path) ? countsPath(Path, Target) : Path.str(),
          Part.Counts, Scratch))
    return Failure;
  addDivergent(*Weighed, Part.BySource);
  return Twin;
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
    std::optional<Job> Weighted;
    if (Error Failure =
            useProfile(Jobs, Compile, Path, *Contents, Options, Scratch)
                .moveInto(Weighted))
      return Failure;
    if (Weighted)
      Jobs.insert(Jobs.begin() + static_cast<ptrdiff_t>(I++),
                  std::move(*Weighted));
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
