#ifndef WARPHEAT_LAUNCHER_LAUNCHER_H
#define WARPHEAT_LAUNCHER_LAUNCHER_H

#include "launcher/Job.h"
#include "launcher/ProfileFlags.h"
#include "support/Files.h"

namespace warpheat {

/// Names the profile for device code in a build that has no flag for it.
constexpr char ProfileVariable[] = "WARPHEAT_PROFILE";

/// Says where kernels run in a build that has no --device.
constexpr char DeviceVariable[] = "WARPHEAT_DEVICE";

/// Where set, the launcher leaves in that folder a copy of the PTX of each
/// compiler that does not load the plugin.
constexpr char PtxFolderVariable[] = "WARPHEAT_DEBUG_PTX_FOLDER";

struct LaunchOptions {
  /// "gpu", "cpu", or empty if nothing says.
  std::string Device;
  std::string CounterUpdate = "registers";
  /// Also count by source line, and by warp at each branch.
  bool Heat = false;
  bool Divergence = false;
  /// For `cover`, whose one profile is of many programs.
  bool UniqueNames = false;
  /// Where `cover` hears of the files that are left out, and of those that GCC
  /// counts. It is empty for any other command.
  std::string CoverFolder;
  /// Host code gets counters too, and what those must be linked with.
  bool CoversHost = false;
  /// GCC keeps the user's optimization level for that.
  bool OptimizesHost = false;

  bool onCpu() const { return Device == "cpu"; }
};

/// Runs a compiler command, with its profile flags working for device code.
/// Returns the compiler's exit status, unless this process becomes the
/// compiler.
llvm::Expected<int> launch(const Command &Words, const LaunchOptions &Options);

/// What a command compiled; nothing, if it only linked or preprocessed.
struct Compiled {
  /// Without their folders.
  std::vector<std::string> Sources;
  /// Absolute paths.
  std::vector<std::string> Outputs;
  std::string Depfile;
  bool HasDeviceCode = false;
  /// HIP code without its host side, for a program to load.
  bool HasCodeObject = false;
  /// It links nothing, and defines no kernels but those with these stable
  /// names.
  bool ListsKernels = false;
  std::vector<std::string> Kernels;
  bool IsRelocatable = false;
  /// Where Clang has its runtime for host counters, and for which processor.
  std::string ResourceFolder;
  std::string HostArchitecture;

  /// Unless it is a temporary file, or none at all.
  void addOutput(llvm::StringRef Path, const ScratchFolder &Scratch);
};

/// Hears of a command that succeeded, while its temporary files are there.
using CompileObserver =
    llvm::function_ref<llvm::Error(const Compiled &, const ScratchFolder &)>;

/// The same for a command that --build found, and gave its flags. Any other
/// version of Clang gets the command as it was \p Found.
llvm::Expected<int> compileInBuild(const Command &Words, const Command &Found,
                                   const LaunchOptions &Options,
                                   CompileObserver Finished);

/// The command without a compiler cache in front.
Command withoutCache(const Command &Words);

/// The command with its response files read in. nvcc has another kind, which it
/// keeps.
llvm::Expected<Command> expandResponseFiles(const Command &Words);

} // namespace warpheat

#endif
