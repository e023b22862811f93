// Clang's driver drops profile flags for NVPTX, and has no way to pass a flag
// to the device compile alone. So the launcher asks the driver for its commands
// (-###), adds to them, and runs them itself.

#include "launcher/clang/Clang.h"

#include "launcher/Compilers.h"
#include "launcher/Profiles.h"
#include "launcher/clang/Driver.h"
#include "launcher/clang/OnCpu.h"
#include "launcher/clang/OpenMp.h"
#include "launcher/clang/PluginFit.h"
#include "launcher/clang/ThroughPtx.h"
#include "launcher/clang/WithPlugin.h"
#include "support/Messages.h"

#include "llvm/Config/llvm-config.h"

using namespace llvm;

namespace warpheat {

/// The driver reads a .profdata itself, and may crash on a damaged one.
static Expected<int> orDamagedProfile(Expected<int> Status,
                                      const ProfileFlags &Flags) {
  if (!Status || *Status != 0)
    if (Error Damage = checkProfileFiles(Flags))
      return joinErrors(Status.takeError(), std::move(Damage));
  return Status;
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
       (Flags.concernDevice() || Options.OnCpu));
  if (HasDeviceCode || (Flags.concernDevice() && !Flags.empty() && !InBuild))
    return wrongCompiler(Driver, Listing,
                         Options.OnCpu && !Flags.concernDevice()
                             ? "the CPU device needs"
                             : "profile flags for device code need");
  if (Error Failure = leaveOutHostCode(
          Listing.Jobs, Options,
          formatv("Clang {0} compiles it; use Clang {1} or GCC",
                  Listing.ClangVersion.getMajor(), LLVM_VERSION_MAJOR)))
    return Failure;
  return run(Otherwise);
}

Expected<int> compileWithClang(const ProfileFlags &Flags,
                               const Command &Otherwise,
                               const LaunchOptions &Options,
                               CompileObserver Finished) {
  Expected<ScratchFolder> Scratch = ScratchFolder::create();
  if (!Scratch)
    return Scratch.takeError();
  const Command Host = withoutCache(Flags.hostCommand());
  Command Driver = Host;
  if (Options.OnCpu)
    Driver =
        offloadsOpenMp(Host) ? commandForHostDevice(Host) : commandForCpu(Host);
  JobListing Listing;
  Expected<int> Status =
      orDamagedProfile(listJobs(Driver, *Scratch, Listing), Flags);
  if (!Status)
    return Status;
  if (loadsPlugin(Listing))
    return compileWithPlugin({Driver, Listing, *Status}, Flags, Options,
                             *Scratch, Finished);
  if (goesThroughPtx(Host, Listing))
    return compileThroughPtx(Flags, Options, *Scratch, Finished);
  return runOtherCompiler(Flags, Otherwise, Listing, Options,
                          /*InBuild=*/static_cast<bool>(Finished));
}

} // namespace warpheat
