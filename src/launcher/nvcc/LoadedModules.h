// The launcher's side of abi/LoadedModules.h.

#ifndef WARPHEAT_LAUNCHER_NVCC_LOADEDMODULES_H
#define WARPHEAT_LAUNCHER_NVCC_LOADEDMODULES_H

#include "launcher/LaunchOptions.h"
#include "launcher/nvcc/DryRun.h"

namespace warpheat {

/// A source file that nvcc compiles without its host code.
struct LoadedModule {
  /// Returns the file that the command makes of it.
  std::string imagePath() const;
  /// Returns why it can get no counters, or nothing if it can.
  std::string obstacle() const;
  std::string symbol() const;
  /// True if ptxas writes the image.
  bool isCubin() const;
  /// Tells `cover` of it, once all of its PTX has counters. For the CPU device,
  /// this also writes the newest architecture's PTX in place of a fat binary.
  llvm::Error finish(llvm::StringRef Mappings) const;

  const NvccUnit &Unit;
  const DryRun &Run;
  const LaunchOptions &Options;
};

/// Returns the step, changed so that the names in its fat binary can be read.
NvccStep withoutCompression(const NvccStep &Fatbinary);

} // namespace warpheat

#endif
