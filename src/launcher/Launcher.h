#ifndef WARPHEAT_LAUNCHER_LAUNCHER_H
#define WARPHEAT_LAUNCHER_LAUNCHER_H

#include "support/Process.h"

namespace warpheat {

/// Names the profile for device code in a build that has no flag for it.
constexpr char ProfileVariable[] = "WARPHEAT_PROFILE";

/// Says where kernels run in a build that has no --device.
constexpr char DeviceVariable[] = "WARPHEAT_DEVICE";

struct LaunchOptions {
  /// "gpu", "cpu", or empty if nothing says.
  std::string Device;
  std::string CounterUpdate = "registers";

  bool onCpu() const { return Device == "cpu"; }
};

/// Runs a compiler command, with its profile flags working for device code.
/// Returns the compiler's exit status, unless this process becomes the
/// compiler.
llvm::Expected<int> launch(const Command &Words, const LaunchOptions &Options);

/// The command with its response files read in.
llvm::Expected<Command> expandResponseFiles(const Command &Words);

} // namespace warpheat

#endif
