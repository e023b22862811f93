// Clang's compile of device code that nvcc has compiled too.

#ifndef WARPHEAT_LAUNCHER_NVCC_CLANGTWIN_H
#define WARPHEAT_LAUNCHER_NVCC_CLANGTWIN_H

#include "launcher/nvcc/DryRun.h"
#include "profile/BuiltKernels.h"
#include "ptx/Module.h"
#include "support/Files.h"

namespace warpheat {

/// Clang, with the flags that make it read the source as \p Step does, which is
/// a step of nvcc's host compiler.
Command clangLike(const NvccStep &Step);
/// The same for the CUDA file of \p Device, with the file.
Command clangLike(const NvccDeviceCompile &Device, llvm::StringRef Toolkit);

/// Its errors are reasons to keep nvcc's kernels, and never stop a build.
struct ClangTwin {
  /// \p Nvcc is what cicc made of \p Device.
  static llvm::Expected<ClangTwin> compile(const NvccDeviceCompile &Device,
                                           const ptx::Module &Nvcc,
                                           llvm::StringRef Toolkit,
                                           const Command &PluginOptions,
                                           const ScratchFolder &Scratch);

  /// An error unless the compilers read the user's files alike.
  static llvm::Error checkSource(const NvccDeviceCompile &Device,
                                 llvm::StringRef Toolkit,
                                 const ScratchFolder &Scratch);

  /// Why Clang's kernel cannot stand for this one of nvcc's; or empty.
  std::string mismatch(const ptx::Symbol &Kernel) const;

  /// Its kernels go by their stableName.
  ptx::Module Ptx;
  BuiltKernels Kernels;
};

} // namespace warpheat

#endif
