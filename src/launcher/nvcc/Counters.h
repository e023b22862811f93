#ifndef WARPHEAT_LAUNCHER_NVCC_COUNTERS_H
#define WARPHEAT_LAUNCHER_NVCC_COUNTERS_H

#include "launcher/Launcher.h"
#include "launcher/ProfileFlags.h"
#include "launcher/nvcc/DryRun.h"

#include "llvm/ADT/StringSet.h"

namespace warpheat {

/// A device compile of nvcc, with counters put in between cicc and ptxas.
struct CountedCompile {
  const NvccDeviceCompile &Device;
  const ProfileMode &Mode;
  const LaunchOptions &Options;

  /// cicc's step, with what counters need of it.
  NvccStep cicc() const;
  /// Returns the normal paths of the system's headers that it has included.
  llvm::Expected<llvm::StringSet<>> systemFiles() const;
  llvm::Expected<int> assemble(const NvccStep &Ptxas,
                               const ScratchFolder &Scratch) const;
};

} // namespace warpheat

#endif
