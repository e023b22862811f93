// The launcher's side of abi/LoadedModules.h.

#ifndef WARPHEAT_LAUNCHER_NVCC_LOADEDMODULES_H
#define WARPHEAT_LAUNCHER_NVCC_LOADEDMODULES_H

#include "launcher/LaunchOptions.h"
#include "launcher/nvcc/DryRun.h"

namespace warpheat {

/// A source file that nvcc compiles without its host code.
struct LoadedModule {
  /// Returns the path of the PTX, cubin or fat binary that the command writes.
  std::string imagePath() const;
  /// Returns why the module cannot be instrumented, or "" if it can.
  std::string whyNoCounters() const;
  std::string symbol() const;
  /// Returns true if ptxas writes the image.
  bool isCubin() const;
  /// Records the module for `cover`, once all of its PTX has counters. For the
  /// CPU device, this also writes the newest architecture's PTX in place of a
  /// fat binary.
  llvm::Error finish(llvm::StringRef Mappings) const;

  const NvccUnit &Unit;
  const DryRun &Run;
  const LaunchOptions &Options;
};

/// Returns \p Fatbinary without compression, so that the names in its output
/// can be read.
NvccStep withoutCompression(const NvccStep &Fatbinary);

} // namespace warpheat

#endif
