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
#include "launcher/clang/Driver.h"
#include "launcher/clang/PluginFit.h"
#include "launcher/clang/ThroughPtx.h"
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

static Error addToJobs(std::vector<Job> &Jobs, const ProfileFlags &Flags,
                       const LaunchOptions &Options,
                       const ScratchFolder &Scratch) {
  for (const Job &Step : Jobs)
    if (Step.isOtherDeviceCompile())
      return failure("{0}: only CUDA, HIP and OpenMP device code can be "
                     "profiled, and this is for {1}; put the profile flags "
                     "behind -Xarch_host",
                     Step.valueOf("-main-file-name"), Step.valueOf("-triple"));
  sayUnusedTargets(Jobs, Flags);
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

static Expected<int> runWithPlugin(const JobListing &Listing,
                                   const Command &Driver,
                                   const ScratchFolder &Scratch) {
  return runJobs(Listing, Driver, Scratch, [&](const Job &Step) {
    Expected<int> Status = runJob(Step, Listing.Jobs, Scratch);
    if (!Status && Step.has("-fopenmp") &&
        is_contained(Step.withAdded(), "-fcoverage-mcdc"))
      say("Clang 22 crashes on MC/DC for && or || in an OpenMP region; leave "
          "MC/DC out, or move the decision to a function");
    if (Status && *Status == 0)
      Status = undoNewRecursion(Step, Listing.Jobs, Scratch);
    return Status;
  });
}

void Compiled::addOutput(StringRef Path, const ScratchFolder &Scratch) {
  if (sys::fs::is_regular_file(Path) && !Path.starts_with(Scratch.path()))
    Outputs.push_back(absolutePath(Path));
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

/// Runs the command \p Otherwise, unless that would leave out device code that
/// was meant to change. A variable or a --build reaches every compiler, and is
/// not meant for all.
static Expected<int> runOtherCompiler(const ProfileFlags &Flags,
                                      const Command &Otherwise,
                                      const JobListing &Listing,
                                      const LaunchOptions &Options,
                                      bool InBuild) {
  const Command Driver = withoutCache(Flags.hostCommand());
  const bool HasDeviceCode =
      any_of(Driver, namesGpuSource) ||
      (any_of(Listing.Jobs, std::mem_fn(&Job::isOpenMpDeviceCompile)) &&
       (Flags.concernDevice() || Options.onCpu()));
  if (HasDeviceCode || (Flags.concernDevice() && !Flags.empty() && !InBuild))
    return wrongCompiler(Driver, Listing,
                         Options.onCpu() && !Flags.concernDevice()
                             ? "the CPU device needs"
                             : "profile flags for device code need");
  if (Error Failure = leaveOutHostCode(
          Listing.Jobs, Options,
          formatv("Clang {0} compiles it; use Clang {1} or GCC",
                  Listing.ClangVersion.getMajor(), LLVM_VERSION_MAJOR)))
    return Failure;
  return run(Otherwise);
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
  if (!loadsPlugin(Listing))
    return goesThroughPtx(Host, Listing)
               ? compileThroughPtx(Flags, Options, *Scratch, Finished)
               : runOtherCompiler(Flags, Otherwise, Listing, Options,
                                  /*InBuild=*/static_cast<bool>(Finished));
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
      Unchanged ? run(Driver) : runWithPlugin(Listing, Driver, *Scratch);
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
