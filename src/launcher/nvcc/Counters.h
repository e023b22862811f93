#ifndef WARPHEAT_LAUNCHER_NVCC_COUNTERS_H
#define WARPHEAT_LAUNCHER_NVCC_COUNTERS_H

#include "launcher/LaunchOptions.h"
#include "launcher/ProfileFlags.h"
#include "launcher/nvcc/DryRun.h"

namespace warpheat {

/// A device compile of nvcc, with counters put in between cicc and ptxas.
struct InstrumentedCompile {
  const NvccDeviceCompile &Device;
  const ProfileMode &Mode;
  const LaunchOptions &Options;

  /// Returns the cicc step, with the flags that counters need.
  NvccStep cicc() const;
  /// Runs \p Ptxas, and keeps the plain build's block sizes. Returns the exit
  /// status.
  llvm::Expected<int> assemble(const NvccStep &Ptxas,
                               const ScratchFolder &Scratch) const;
};

} // namespace warpheat

#endif
