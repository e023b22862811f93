#include "launcher/Launcher.h"

#include "launcher/Compilers.h"
#include "launcher/clang/Clang.h"
#include "launcher/clang/OpenMp.h"
#include "launcher/nvcc/Nvcc.h"
#include "support/Messages.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

#include <unistd.h>

using namespace llvm;

namespace warpheat {

/// Passes a command to clang/ or nvcc/. \p OnSuccess is null except in a
/// --build. An unsupported compiler runs the \p Fallback command instead.
static Expected<int> compileForDevice(const ProfileFlags &Flags,
                                      const Command &Fallback,
                                      LaunchOptions Options,
                                      CompileObserver OnSuccess) {
  // The CPU device may stop in the middle of a kernel, and counts that are in
  // registers are then lost. So for `cover`, each count goes straight to
  // memory.
  if (Options.ForCover && Options.OnCpu &&
      Options.Update == CounterUpdate::Registers &&
      !offloadsOpenMp(Flags.hostCommand()))
    Options.Update = Options.Heat || Options.Divergence
                         ? CounterUpdate::WarpAtomics
                         : CounterUpdate::ThreadAtomics;
  return isNvcc(Flags.hostCommand())
             ? compileWithNvcc(Flags, Options, OnSuccess)
             : compileWithClang(Flags, Fallback, Options, OnSuccess);
}

Expected<int> compileInBuild(const Command &Words, const Command &Original,
                             const LaunchOptions &Options,
                             CompileObserver OnSuccess) {
  Expected<ProfileFlags> Flags = ProfileFlags::parse(Words, "");
  if (!Flags)
    return Flags.takeError();
  return compileForDevice(*Flags, Original, Options, OnSuccess);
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
  const bool ChangesDeviceCode = Flags->concernDevice() || Options.OnCpu;
  // When preprocessing fails, ccache runs the compiler directly and caches
  // nothing.
  if ((ChangesDeviceCode || is_contained(*Expanded, "-E")) && isChildOfCcache())
    return failure("ccache would not see a change of profile or device; put it "
                   "after warpheat, and not before");
  if (ChangesDeviceCode || (!isNvcc(Words) && offloadsOpenMp(*Expanded)))
    return compileForDevice(*Flags, Flags->hostCommand(), Options, nullptr);
  return execute(Flags->empty() ? Words : Flags->hostCommand());
}

} // namespace warpheat
