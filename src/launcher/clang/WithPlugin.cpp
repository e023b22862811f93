#include "launcher/clang/WithPlugin.h"

#include "launcher/clang/Instrument.h"
#include "launcher/clang/NewRecursion.h"
#include "launcher/clang/OnCpu.h"
#include "launcher/clang/OpenMp.h"
#include "launcher/clang/PlainReplay.h"
#include "launcher/clang/Plugin.h"
#include "launcher/clang/UseProfile.h"
#include "support/Messages.h"

#include "llvm/BinaryFormat/Magic.h"

using namespace llvm;

namespace warpheat {

/// Lists the jobs again if they have relocatable HIP. For a GPU, the driver
/// writes one input of the link itself, so it must be asked to print that input
/// too.
static Error relistForDeviceLink(Command &Driver, const LaunchOptions &Options,
                                 const ScratchFolder &Scratch,
                                 JobListing &Listing) {
  auto NeedsGlue = [](const Job &Task) { return !Task.glueFile().empty(); };
  const bool Deferred = Options.OnCpu && deferDeviceLink(Driver, Listing.Jobs);
  if (!Deferred && none_of(Listing.Jobs, NeedsGlue))
    return Error::success();
  Command ListCommand = Driver;
  if (!Deferred)
    ListCommand.insert(ListCommand.begin() + 1,
                       "-fhip-dump-offload-linker-script");
  if (Error Failure = listJobs(ListCommand, Scratch, Listing).takeError())
    return Failure;
  const auto Assembler = find_if(Listing.Jobs, NeedsGlue);
  return Assembler == Listing.Jobs.end()
             ? Error::success()
             : writeFile(Assembler->glueFile(), Listing.Glue);
}

static Error addToJobs(std::vector<Job> &Jobs, const ProfileFlags &Flags,
                       const LaunchOptions &Options,
                       const ScratchFolder &Scratch) {
  for (const Job &Compile : Jobs)
    if (Compile.isOtherDeviceCompile())
      return failure("{0}: only CUDA, HIP and OpenMP device code can be "
                     "profiled, and this is for {1}; put the profile flags "
                     "behind -Xarch_host",
                     Compile.valueOf("-main-file-name"),
                     Compile.valueOf("-triple"));
  warnOfUnusedTargets(Jobs, Flags);
  instrument(Jobs, Flags, Options, Scratch);
  return useProfiles(Jobs, Flags, Options, Scratch);
}

static Expected<int> runJob(const Job &Task, ArrayRef<Job> Jobs,
                            const ScratchFolder &Scratch) {
  if (Task.isPtxas())
    return assembleKeepingBlockSizes(Task, Jobs, Scratch);
  return linksDeviceRuntime(Task) ? linkWithDeviceRuntime(Task, Scratch)
                                  : run(Task.withAdded());
}

static Expected<int> runWithPlugin(const JobListing &Listing,
                                   const Command &Driver,
                                   const ScratchFolder &Scratch) {
  return runJobs(Listing, Driver, Scratch, [&](const Job &Task) {
    Expected<int> Status = runJob(Task, Listing.Jobs, Scratch);
    if (!Status && Task.has("-fopenmp") &&
        is_contained(Task.withAdded(), "-fcoverage-mcdc"))
      say("Clang 22 crashes on MC/DC for && or || in an OpenMP region; leave "
          "MC/DC out, or move the decision to a function");
    if (Status && *Status == 0)
      Status = undoNewRecursion(Task, Listing.Jobs, Scratch);
    return Status;
  });
}

static bool isBitcodeFile(StringRef Path) {
  file_magic Kind;
  return !identify_magic(Path, Kind) && Kind == file_magic::bitcode;
}

static Error notifyObserver(ArrayRef<Job> Jobs, const LaunchOptions &Options,
                            const ScratchFolder &Scratch,
                            CompileObserver OnSuccess) {
  const Compiled Summary = summarize(Jobs, Scratch);
  // LLVM's reader finds no coverage mappings in bitcode.
  if (Options.CoversHost && any_of(Summary.Outputs, isBitcodeFile))
    if (Error Failure = leaveOutHostCode(
            Jobs, Options, "it is built with -flto; build without that"))
      return Failure;
  return OnSuccess(Summary, Scratch);
}

Expected<int> compileWithPlugin(ListedCommand Listed, const ProfileFlags &Flags,
                                const LaunchOptions &Options,
                                const ScratchFolder &Scratch,
                                CompileObserver OnSuccess) {
  auto &[Driver, Listing, Status] = Listed;
  if (Error Failure = relistForDeviceLink(Driver, Options, Scratch, Listing))
    return Failure;
  if (deferCodeGeneration(Driver, Listing.Jobs, Flags.concernDevice()))
    if (Error Failure = listJobs(Driver, Scratch, Listing).moveInto(Status))
      return Failure;
  const std::vector<Job> Plain = Listing.Jobs;
  if (offloadsOpenMp(Driver))
    prepareOpenMpJobs(Listing.Jobs, Driver);
  else if (Options.OnCpu)
    if (Error Failure = retargetToCpu(Listing.Jobs))
      return Failure;
  if (Error Failure = addToJobs(Listing.Jobs, Flags, Options, Scratch))
    return Failure;
  // A --build's profiles are temporary, so depfiles must not list them.
  if (!OnSuccess)
    dependOnProfiles(Listing.Jobs, Flags);
  if (Error Failure = loadPlugin(Listing.Jobs, Scratch))
    return Failure;

  // The driver runs the command itself if nothing was added, or if it has
  // errors to report.
  const bool Unchanged = Status != 0 || Listing.Jobs == Plain;
  Expected<int> Result =
      Unchanged ? run(Driver) : runWithPlugin(Listing, Driver, Scratch);
  if (!Result || *Result != 0 || !OnSuccess)
    return Result;
  if (Error Failure = notifyObserver(Listing.Jobs, Options, Scratch, OnSuccess))
    return Failure;
  return 0;
}

} // namespace warpheat
