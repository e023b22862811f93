// Clang's driver drops profile flags for NVPTX, and has no way to pass a flag
// to the device compile alone. So the launcher asks the driver for its commands
// (-###), adds to them, and runs them itself.

#include "launcher/Launcher.h"

#include "launcher/CpuDevice.h"
#include "launcher/Instrument.h"
#include "launcher/KeepBlockSizes.h"
#include "launcher/NewRecursion.h"
#include "launcher/OpenMp.h"
#include "launcher/UseProfile.h"
#include "launcher/nvcc/Nvcc.h"
#include "launcher/nvcc/Options.h"
#include "support/LeftOut.h"
#include "support/Messages.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

#include <unistd.h>

using namespace llvm;

namespace warpheat {

Expected<Command> expandResponseFiles(const Command &Words) {
  if (isNvcc(Words))
    return Words;
  BumpPtrAllocator Allocator;
  auto Expanded = map_to_vector(
      Words, [](const std::string &Word) { return Word.c_str(); });
  if (Error Failure =
          cl::ExpansionContext(Allocator, cl::TokenizeGNUCommandLine)
              .expandResponseFiles(Expanded))
    return Failure;
  return Command(Expanded.begin(), Expanded.end());
}

Command withoutCache(const Command &Words) {
  const bool HasCache =
      Words.size() > 1 &&
      is_contained({"ccache", "sccache"}, sys::path::filename(Words.front()));
  return {Words.begin() + (HasCache ? 1 : 0), Words.end()};
}

/// The driver names its temporary files in \p Scratch.
static Expected<int> listJobs(Command Words, const ScratchFolder &Scratch,
                              JobListing &Listing) {
  Words.insert(Words.begin() + 1, "-###");
  if (sys::Process::StandardErrHasColors() &&
      sys::Process::GetEnv("NO_COLOR").value_or("").empty())
    Words.insert(Words.begin() + 1, "-fcolor-diagnostics");
  Expected<Logged> Ran =
      runLogged(Words, {.Variables = {{"TMPDIR", Scratch.path()}},
                        .Output = "",
                        .Errors = Scratch.file("jobs")});
  if (!Ran)
    return Ran.takeError();
  Listing = JobListing::parse(Ran->Printed);
  return Ran->Status;
}

/// The driver reads a .profdata itself, and may crash on a damaged one.
static Expected<int> orDamagedProfile(Expected<int> Status,
                                      const ProfileFlags &Flags) {
  if (!Status || *Status != 0)
    if (Error Damage = checkProfileFiles(Flags))
      return joinErrors(Status.takeError(), std::move(Damage));
  return Status;
}

/// Relocatable HIP needs another listing. For a GPU, the driver writes one
/// input of the link itself, and must be asked to print that too.
static Error relistForDeviceLink(Command &Driver, const LaunchOptions &Options,
                                 const ScratchFolder &Scratch,
                                 JobListing &Listing) {
  auto NeedsGlue = [](const Job &Step) { return !Step.glueFile().empty(); };
  const bool Deferred =
      Options.onCpu() && deferDeviceLink(Driver, Listing.Jobs);
  if (!Deferred && none_of(Listing.Jobs, NeedsGlue))
    return Error::success();
  Command Asking = Driver;
  if (!Deferred)
    Asking.insert(Asking.begin() + 1, "-fhip-dump-offload-linker-script");
  if (Error Failure = listJobs(Asking, Scratch, Listing).takeError())
    return Failure;
  const auto Assembler = find_if(Listing.Jobs, NeedsGlue);
  return Assembler == Listing.Jobs.end()
             ? Error::success()
             : writeFile(Assembler->glueFile(), Listing.Glue);
}

/// ROCm's Clang may have the major version, from before that was released.
static bool loadsPlugin(const JobListing &Listing) {
  return Listing.ClangVersion.getMajor() == LLVM_VERSION_MAJOR &&
         Listing.ClangVersion.getMinor() == LLVM_VERSION_MINOR &&
         !StringRef(Listing.Banner).contains("AMD clang");
}

static Error wrongCompiler(StringRef Compiler, const JobListing &Listing,
                           StringRef Wanted) {
  const bool IsAmds = StringRef(Listing.Banner).contains("AMD clang");
  const bool IsHipcc = sys::path::filename(Compiler).starts_with("hipcc");
  const std::string Found =
      Listing.ClangVersion.empty()
          ? "not Clang"
          : formatv("{0}Clang {1}", IsAmds ? "ROCm's " : "",
                    Listing.ClangVersion.getMajor())
                .str();
  return failure(
      "{0} {1} {2}, and {3} {4}Clang {5}; {6}", Compiler,
      IsHipcc && !Listing.ClangVersion.empty() ? "runs" : "is", Found, Wanted,
      IsAmds ? "LLVM's own " : "", LLVM_VERSION_MAJOR,
      IsHipcc ? formatv("set HIP_CLANG_PATH to the folder of its clang++, or "
                        "build with clang++-{0} -x hip",
                        LLVM_VERSION_MAJOR)
                    .str()
              : formatv("build with clang++-{0}{1}", LLVM_VERSION_MAJOR,
                        IsAmds ? " --rocm-path=ROCM" : "")
                    .str());
}

static Error addToJobs(std::vector<Job> &Jobs, const ProfileFlags &Flags,
                       const LaunchOptions &Options,
                       const ScratchFolder &Scratch) {
  for (const Job &Step : Jobs)
    if (Step.isOtherDeviceCompile())
      return failure("{0}: only CUDA, HIP and OpenMP device code can be "
                     "profiled, and this is for {1}; put the profile flags "
                     "behind -Xarch_host",
                     Step.valueOf("-main-file-name"), Step.valueOf("-triple"));
  const bool HasDeviceCode = any_of(Jobs, std::mem_fn(&Job::isDeviceCompile));
  for (const std::string &Target : Flags.namedTargets())
    if (HasDeviceCode && none_of(Jobs, [&](const Job &Step) {
          return Step.valueOf("-target-cpu") == Target;
        }))
      say("the profile flags behind -Xarch_{0} do nothing, since there is no "
          "--offload-arch={0}",
          Target);
  instrument(Jobs, Flags, Options, Scratch);
  return useProfiles(Jobs, Flags, Scratch);
}

static Expected<int> runJob(const Job &Step, ArrayRef<Job> Jobs,
                            const ScratchFolder &Scratch) {
  if (Step.isPtxas())
    return assembleKeepingBlockSizes(Step, Jobs, Scratch);
  return linksDeviceRuntime(Step) ? linkWithDeviceRuntime(Step, Scratch)
                                  : run(Step.withAdded());
}

static Expected<int> runJobs(const JobListing &Listing, const Command &Driver,
                             const ScratchFolder &Scratch) {
  const bool DryRun = is_contained(Driver, "-###");
  const bool Verbose = DryRun || is_contained(Driver, "-v");
  errs() << (Verbose ? Listing.Banner : "") << Listing.Messages;
  // Some steps leave their own temporary files when they are interrupted.
  setenv("TMPDIR", Scratch.path().c_str(), /*overwrite=*/1);
  for (const Job &Step : Listing.Jobs) {
    if (Verbose)
      errs() << ' ' << quoted(Step.withAdded()) << '\n';
    if (DryRun)
      continue;
    Expected<int> Status = runJob(Step, Listing.Jobs, Scratch);
    if (Status && *Status != 0 && !Step.isCompile())
      say("{0} failed with exit status {1}",
          sys::path::filename(Step.Words.front()), *Status);
    if (!Status && Step.has("-fopenmp") &&
        is_contained(Step.withAdded(), "-fcoverage-mcdc"))
      say("Clang 22 crashes on MC/DC for && or || in an OpenMP region; leave "
          "MC/DC out, or move the decision to a function");
    if (Status && *Status == 0)
      Status = undoNewRecursion(Step, Listing.Jobs, Scratch);
    if (!Status || *Status != 0)
      return Status;
  }
  return 0;
}

/// A variable or a --build reaches every compiler, and is not meant for all.
static Error refuseIfMeant(const Command &Driver, const JobListing &Listing,
                           const ProfileFlags &Flags,
                           const LaunchOptions &Options, bool InBuild) {
  if (none_of(Driver, namesGpuSource) &&
      (!Flags.concernDevice() || Flags.empty() || InBuild))
    return Error::success();
  return wrongCompiler(Driver.front(), Listing,
                       Options.onCpu() && !Flags.concernDevice()
                           ? "the CPU device needs"
                           : "profile flags for device code need");
}

void Compiled::addOutput(StringRef Path, const ScratchFolder &Scratch) {
  if (sys::fs::is_regular_file(Path) && !Path.starts_with(Scratch.path()))
    Outputs.push_back(absolutePath(Path));
}

static Compiled summarize(ArrayRef<Job> Jobs, const ScratchFolder &Scratch) {
  const Job *Compile = find_if(Jobs, std::mem_fn(&Job::runsPasses));
  if (Compile == Jobs.end())
    return {};
  Compiled Made = {
      .ResourceFolder = Compile->valueOf("-resource-dir").str(),
      .HostArchitecture =
          Compile
              ->valueOf(Compile->isDeviceCompile() ? "-aux-triple" : "-triple")
              .split('-')
              .first.str()};
  for (const Job &Step : Jobs) {
    Made.HasDeviceCode |= Step.isDeviceCompile();
    if (Step.isCompile())
      Made.Sources.push_back(Step.valueOf("-main-file-name").str());
    Made.HasCodeObject |=
        Step.isHipDeviceCompile() && none_of(Jobs, [&](const Job &Host) {
          return Host.hasSameSource(Step) && !Host.isDeviceCompile();
        });
    for (const StringRef Path :
         {Step.valueOf("-o"), Step.valueOf("--output-file"),
          Step.valueOf("--create"), Step.joinedValueOf("-output=")})
      Made.addOutput(Path, Scratch);
    if (const StringRef Path = Step.valueOf("-dependency-file");
        sys::fs::is_regular_file(Path))
      Made.Depfile = absolutePath(Path);
  }
  return Made;
}

static bool isBitcodeFile(StringRef Path) {
  file_magic Kind;
  return !identify_magic(Path, Kind) && Kind == file_magic::bitcode;
}

static Error leaveOutHostCode(ArrayRef<Job> Jobs, const LaunchOptions &Options,
                              const std::string &Reason) {
  for (const Job &Step : Jobs)
    if (Options.CoversHost && Step.runsPasses() && !Step.isDeviceCompile())
      if (Error Failure =
              noteLeftOut(Options.CoverFolder,
                          {normalPath(Step.sourcePath()), HostSide, Reason}))
        return Failure;
  return Error::success();
}

static Expected<int> runOtherCompiler(const Command &Words,
                                      const JobListing &Listing,
                                      const LaunchOptions &Options) {
  if (Error Failure = leaveOutHostCode(
          Listing.Jobs, Options,
          formatv("Clang {0} compiles it; use Clang {1} or GCC",
                  Listing.ClangVersion.getMajor(), LLVM_VERSION_MAJOR)))
    return Failure;
  return run(Words);
}

static Error announce(ArrayRef<Job> Jobs, const LaunchOptions &Options,
                      const ScratchFolder &Scratch, CompileObserver Finished) {
  const Compiled Made = summarize(Jobs, Scratch);
  // LLVM's reader finds no coverage mappings in bitcode.
  if (Options.CoversHost && any_of(Made.Outputs, isBitcodeFile))
    if (Error Failure = leaveOutHostCode(
            Jobs, Options, "it is built with -flto; build without that"))
      return Failure;
  return Finished(Made, Scratch);
}

/// \p Finished is null except in a --build. A compiler that is not meant runs
/// \p Otherwise.
static Expected<int> compileForDevice(const ProfileFlags &Flags,
                                      const Command &Otherwise,
                                      LaunchOptions Options,
                                      CompileObserver Finished) {
  chooseCountersForCpu(Options, Flags.hostCommand());
  if (isNvcc(Flags.hostCommand()))
    return compileWithNvcc(Flags, Options, Finished);
  Expected<ScratchFolder> Scratch = ScratchFolder::create();
  if (!Scratch)
    return Scratch.takeError();
  JobListing Listing;
  const Command Host = withoutCache(Flags.hostCommand());
  const bool IsOpenMp = offloadsOpenMp(Host);
  Command Driver = Host;
  if (Options.onCpu())
    Driver = IsOpenMp ? commandForHostDevice(Host) : commandForCpu(Host);
  Expected<int> Status =
      orDamagedProfile(listJobs(Driver, *Scratch, Listing), Flags);
  if (!Status)
    return Status;
  if (!loadsPlugin(Listing)) {
    if (Error Refusal = refuseIfMeant(Driver, Listing, Flags, Options,
                                      /*InBuild=*/static_cast<bool>(Finished)))
      return Refusal;
    return runOtherCompiler(Otherwise, Listing, Options);
  }
  if (Error Failure = relistForDeviceLink(Driver, Options, *Scratch, Listing))
    return Failure;
  if (deferCodeGeneration(Driver, Listing.Jobs, Flags.concernDevice()))
    if (Error Failure = listJobs(Driver, *Scratch, Listing).moveInto(*Status))
      return Failure;
  const std::vector<Job> Listed = Listing.Jobs;
  if (IsOpenMp)
    prepareOpenMpJobs(Listing.Jobs, Driver);
  else if (Options.onCpu())
    if (Error Failure = retargetToCpu(Listing.Jobs))
      return Failure;
  if (Error Failure = addToJobs(Listing.Jobs, Flags, Options, *Scratch))
    return Failure;
  // The profiles of a --build do not outlive it.
  if (!Finished)
    dependOnProfiles(Listing.Jobs, Flags);

  // The driver tells its own errors best, and runs what needs nothing added.
  const bool Unchanged = *Status != 0 || Listing.Jobs == Listed;
  Expected<int> Result =
      Unchanged ? run(Driver) : runJobs(Listing, Driver, *Scratch);
  if (!Result || *Result != 0 || !Finished)
    return Result;
  if (Error Failure = announce(Listing.Jobs, Options, *Scratch, Finished))
    return Failure;
  return 0;
}

Expected<int> compileInBuild(const Command &Words, const Command &Found,
                             const LaunchOptions &Options,
                             CompileObserver Finished) {
  Expected<ProfileFlags> Flags = ProfileFlags::parse(Words, "");
  if (!Flags)
    return Flags.takeError();
  return compileForDevice(*Flags, Found, Options, Finished);
}

static bool isChildOfCcache() {
  SmallString<128> Parent;
  return !sys::fs::real_path("/proc/" + Twine(getppid()) + "/exe", Parent) &&
         sys::path::filename(Parent) == "ccache";
}

Expected<int> launch(const Command &Words, const LaunchOptions &Options) {
  Expected<Command> Expanded = expandResponseFiles(Words);
  if (!Expanded)
    return Expanded.takeError();
  Expected<ProfileFlags> Flags = ProfileFlags::parse(
      *Expanded, sys::Process::GetEnv(ProfileVariable).value_or(""));
  if (!Flags)
    return Flags.takeError();
  const bool Changes = Flags->concernDevice() || Options.onCpu();
  // When preprocessing fails, ccache gives way to the compiler and keeps
  // nothing.
  if ((Changes || is_contained(*Expanded, "-E")) && isChildOfCcache())
    return failure("ccache would not see a change of profile or device; put it "
                   "after warpheat, and not before");
  if (Changes || (!isNvcc(Words) && offloadsOpenMp(*Expanded)))
    return compileForDevice(*Flags, Flags->hostCommand(), Options, nullptr);
  return execute(Flags->empty() ? Words : Flags->hostCommand());
}

} // namespace warpheat
