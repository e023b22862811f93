// Launch facts and variants for nvcc's kernels, both from its PTX.

#ifndef WARPHEAT_LAUNCHER_NVCC_GRAFTS_H
#define WARPHEAT_LAUNCHER_NVCC_GRAFTS_H

#include "launcher/nvcc/DryRun.h"
#include "profile/BuiltKernels.h"
#include "ptx/Module.h"
#include "support/Files.h"

namespace warpheat {

/// Returns each kernel, with the fields that a training run records.
BuiltKernels describeKernels(const ptx::Module &Ptx);

struct GraftedCompile {
  const NvccDeviceCompile &Device;
  /// What cicc made.
  const ptx::Module &Ptx;
  const ScratchFolder &Scratch;

  /// Adds to the PTX's file what can be built of \p Wanted, and assembles it.
  /// If nothing can, it is left as it was, and \p Assembled stays false.
  llvm::Expected<BuiltKernels> addVariants(const Candidates &Wanted,
                                           bool &Assembled) const;
};

} // namespace warpheat

#endif
