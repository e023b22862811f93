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

/// Returns \p Status, or an error if the driver failed and a .profdata file is
/// damaged. The driver reads those files itself, and may crash on them.
static Expected<int> diagnoseDamagedProfile(Expected<int> Status,
                                            const ProfileFlags &Flags) {
  if (!Status || *Status != 0)
    if (Error Failure = checkProfileFiles(Flags))
      return joinErrors(Status.takeError(), std::move(Failure));
  return Status;
}

/// Runs \p Fallback with an unsupported compiler, or returns an error if device
/// code was meant to change. WARPHEAT_PROFILE and --build reach every compiler
/// of a build, so they alone do not cause an error.
static Expected<int> runOtherCompiler(const ProfileFlags &Flags,
                                      const Command &Fallback,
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
  return run(Fallback);
}

Expected<int> compileWithClang(const ProfileFlags &Flags,
                               const Command &Fallback,
                               const LaunchOptions &Options,
                               CompileObserver OnSuccess) {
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
      diagnoseDamagedProfile(listJobs(Driver, *Scratch, Listing), Flags);
  if (!Status)
    return Status;
  if (loadsPlugin(Listing))
    return compileWithPlugin({Driver, Listing, *Status}, Flags, Options,
                             *Scratch, OnSuccess);
  if (goesThroughPtx(Host, Listing))
    return compileThroughPtx(Flags, Options, *Scratch, OnSuccess);
  return runOtherCompiler(Flags, Fallback, Listing, Options,
                          /*InBuild=*/static_cast<bool>(OnSuccess));
}

} // namespace warpheat
