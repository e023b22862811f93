#ifndef WARPHEAT_LAUNCHER_LAUNCHOPTIONS_H
#define WARPHEAT_LAUNCHER_LAUNCHOPTIONS_H

#include "counting/CounterUpdate.h"
#include "profile/VariantSet.h"
#include "support/LeftOut.h"

namespace warpheat {

/// Names the profile for device code in a build that has no flag for it.
constexpr char ProfileVariable[] = "WARPHEAT_PROFILE";
/// Selects where kernels run in a build that has no --device.
constexpr char DeviceVariable[] = "WARPHEAT_DEVICE";
/// If this is 1, a build has every candidate and not only the chosen ones.
constexpr char BuildAllVariable[] = "WARPHEAT_DEBUG_BUILD_ALL";

/// Returns the variants that the user's environment asks for.
inline VariantSet variantSetOfUser() {
  return llvm::StringRef(std::getenv(BuildAllVariable)) == "1"
             ? VariantSet::All
             : VariantSet::Chosen;
}

/// What the launcher does, besides what a command's profile flags say.
struct LaunchOptions {
  /// Whether kernels are built for the CPU device.
  bool OnCpu = false;
  CounterUpdate Update = CounterUpdate::Registers;
  /// Whether a training build leaves device code plain, with no counters.
  bool OnlyLaunchFacts = false;
  /// Whether source lines are counted too, and the warps that branches split.
  bool Heat = false;
  bool Divergence = false;
  VariantSet Variants = VariantSet::Chosen;
  /// The folder that gets the BuiltKernels of each device compile.
  std::optional<std::string> KernelsFolder;
  /// The folder that gets a copy of the PTX, from each compiler that does not
  /// load the plugin.
  std::optional<std::string> PtxFolder;

  /// Whether the build is for `cover`. Only then do the members below apply.
  bool ForCover = false;
  /// The folder that gets a record of each file that is left out, and of each
  /// file that has gcov's counters.
  std::string CoverFolder;
  /// Whether host code gets counters too.
  bool CoversHost = false;
  /// Whether GCC keeps the user's optimization level for those counters.
  bool OptimizesHost = false;
  /// The path of the runtime for Clang's host counters. Once that file exists,
  /// it is added to each link.
  std::optional<std::string> HostCounterRuntime;

  /// Records for `cover` that a file gets no counters.
  llvm::Error noteLeftOut(const LeftOutFile &File) const {
    return ForCover ? warpheat::noteLeftOut(CoverFolder, File)
                    : llvm::Error::success();
  }

  void members(auto &Map) {
    Map("on-cpu", OnCpu);
    Map("counter-update", Update, CounterUpdateNames);
    Map("only-launch-facts", OnlyLaunchFacts);
    Map("heat", Heat);
    Map("divergence", Divergence);
    Map("variants", Variants, {"chosen", "all", "trials", "twins"});
    Map("kernels-folder", KernelsFolder);
    Map("ptx-folder", PtxFolder);
    Map("for-cover", ForCover);
    Map("cover-folder", CoverFolder);
    Map("covers-host", CoversHost);
    Map("optimizes-host", OptimizesHost);
    Map("host-counter-runtime", HostCounterRuntime);
  }
};

} // namespace warpheat

#endif
