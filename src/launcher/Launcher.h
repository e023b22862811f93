#ifndef WARPHEAT_LAUNCHER_LAUNCHER_H
#define WARPHEAT_LAUNCHER_LAUNCHER_H

#include "launcher/Job.h"
#include "support/Files.h"

namespace warpheat {

/// Names the profile for device code in a build that has no flag for it.
constexpr char ProfileVariable[] = "WARPHEAT_PROFILE";

/// Says where kernels run in a build that has no --device.
constexpr char DeviceVariable[] = "WARPHEAT_DEVICE";

struct LaunchOptions {
  /// "gpu", "cpu", or empty if nothing says.
  std::string Device;
  std::string CounterUpdate = "registers";
  /// Also count by source line, and by warp at each branch.
  bool Heat = false;
  bool Divergence = false;
  /// For `cover`, whose one profile is of many programs.
  bool UniqueNames = false;

  bool onCpu() const { return Device == "cpu"; }
};

/// Runs a compiler command, with its profile flags working for device code.
/// Returns the compiler's exit status, unless this process becomes the
/// compiler.
llvm::Expected<int> launch(const Command &Words, const LaunchOptions &Options);

/// Gets the jobs of a command that succeeded, and their temporary files.
using JobObserver =
    llvm::function_ref<llvm::Error(llvm::ArrayRef<Job>, const ScratchFolder &)>;

/// The same for a command that --build found, and gave its flags. Any other
/// version of Clang gets the command as it was \p Found.
llvm::Expected<int> compileInBuild(const Command &Words, const Command &Found,
                                   const LaunchOptions &Options,
                                   JobObserver Finished);

/// The command without a compiler cache in front.
Command withoutCache(const Command &Words);

/// The command with its response files read in.
llvm::Expected<Command> expandResponseFiles(const Command &Words);

} // namespace warpheat

#endif
