// Launch facts and variants for kernels that the plugin does not see, both from
// their PTX.

#ifndef WARPHEAT_LAUNCHER_GRAFTS_H
#define WARPHEAT_LAUNCHER_GRAFTS_H

#include "profile/BuiltKernels.h"
#include "ptx/Module.h"
#include "support/Files.h"
#include "support/Process.h"

namespace warpheat {

/// The PTX that a compiler has made of one source file, for one target.
struct PtxFile {
  /// What messages call the compiler, such as "nvcc".
  std::string Compiler;
  std::string Source;
  std::string Path;
  /// Such as "sm_90".
  std::string Target;
  bool IsRelocatable = false;
  /// Ends the names that are added to relocatable code; see fileSuffix.
  std::string Suffix;
  /// nvcc has built it with -G.
  bool IsDebugBuild = false;
  /// Any other reason why its kernels can have no variants.
  std::string WhyNoVariants;
  /// Returns the ptxas commands that assemble it, with some words added. There
  /// may be none.
  std::function<std::vector<Command>(const Command &Added)> Assemblers;
};

/// Returns each kernel, with the fields that a training run records.
BuiltKernels describeKernels(const ptx::Module &Ptx);

struct GraftedCompile {
  const PtxFile &File;
  /// What the compiler wrote there.
  const ptx::Module &Ptx;
  const ScratchFolder &Scratch;

  /// Adds to the PTX's file what can be built of \p Wanted, and assembles it.
  /// If nothing can, it is left as it was, and \p Assembled stays false.
  llvm::Expected<BuiltKernels> addVariants(const Candidates &Wanted,
                                           bool &Assembled) const;
};

} // namespace warpheat

#endif
