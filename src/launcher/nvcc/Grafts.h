// Launch facts and variants for nvcc's kernels, both by way of a ClangTwin.

#ifndef WARPHEAT_LAUNCHER_NVCC_GRAFTS_H
#define WARPHEAT_LAUNCHER_NVCC_GRAFTS_H

#include "launcher/nvcc/ClangTwin.h"

namespace warpheat {

struct GraftedCompile {
  const NvccDeviceCompile &Device;
  /// What cicc made.
  const ptx::Module &Ptx;
  llvm::StringRef Toolkit;
  const ScratchFolder &Scratch;

  /// Each kernel, with the fields that a training run records.
  BuiltKernels describeKernels() const;

  /// Adds to the PTX's file what can be built of \p Wanted, and assembles it.
  /// If nothing can, it is left as it was, and \p Assembled stays false.
  llvm::Expected<BuiltKernels> addVariants(const Candidates &Wanted,
                                           bool &Assembled) const;
};

} // namespace warpheat

#endif
