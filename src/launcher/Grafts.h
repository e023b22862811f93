// Lists the fields and builds the variants of kernels that the plugin does not
// see, working from their PTX.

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
  /// The architecture, such as "sm_90".
  std::string Target;
  bool IsRelocatable = false;
  /// The suffix for symbols that are added to relocatable code; see suffixFor.
  std::string Suffix;
  /// nvcc compiled the file with -G.
  bool IsDebugBuild = false;
  /// Any other reason why its kernels can have no variants.
  std::string WhyNoVariants;
  /// Returns the ptxas commands that assemble the file, each with \p Added
  /// appended. There may be none.
  std::function<std::vector<Command>(const Command &Added)> Assemblers;
};

/// Returns each kernel, with the fields that a training run records.
BuiltKernels describeKernels(const ptx::Module &Ptx);

struct GraftedCompile {
  const PtxFile &File;
  /// The PTX as the compiler wrote it.
  const ptx::Module &Ptx;
  const ScratchFolder &Scratch;

  /// Grafts the candidates in \p Requested that can be built into the PTX file,
  /// assembles it, and sets \p Assembled. If none can be built, the file is
  /// unchanged and \p Assembled stays false.
  llvm::Expected<BuiltKernels> addVariants(const Candidates &Requested,
                                           bool &Assembled) const;
};

} // namespace warpheat

#endif
