#ifndef WARPHEAT_LAUNCHER_NVCC_COUNTERS_H
#define WARPHEAT_LAUNCHER_NVCC_COUNTERS_H

#include "launcher/LaunchOptions.h"
#include "launcher/ProfileFlags.h"
#include "launcher/nvcc/DryRun.h"

namespace warpheat {

/// A device compile of nvcc, with counters put in between cicc and ptxas.
struct CountedCompile {
  const NvccDeviceCompile &Device;
  const ProfileMode &Mode;
  const LaunchOptions &Options;

  /// cicc's step, with what counters need of it.
  NvccStep cicc() const;
  llvm::Expected<int> assemble(const NvccStep &Ptxas,
                               const ScratchFolder &Scratch) const;
};

} // namespace warpheat

#endif
