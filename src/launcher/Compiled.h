#ifndef WARPHEAT_LAUNCHER_COMPILED_H
#define WARPHEAT_LAUNCHER_COMPILED_H

#include "support/Files.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace warpheat {

/// Describes what a command compiled. It is empty if the command only linked or
/// preprocessed.
struct Compiled {
  /// The real paths of the sources.
  std::vector<std::string> Sources;
  /// The absolute paths of the files that the command wrote.
  std::vector<std::string> Outputs;
  std::string Depfile;
  bool HasDeviceCode = false;
  /// The command compiled HIP code without its host side, for a program to
  /// load.
  bool HasCodeObject = false;
  /// The command links nothing, and Kernels has the stable name of every kernel
  /// that it defines.
  bool ListsKernels = false;
  std::vector<std::string> Kernels;
  bool IsRelocatable = false;
  /// Clang's resource folder and the host's architecture, which locate the
  /// runtime for host counters.
  std::string ResourceFolder;
  std::string HostArchitecture;

  void addSource(llvm::StringRef Path);
  /// Adds \p Path, unless it is a temporary file or not a regular file.
  void addOutput(llvm::StringRef Path, const ScratchFolder &Scratch);
};

/// Called after a command has succeeded, while its temporary files still exist.
using CompileObserver =
    llvm::function_ref<llvm::Error(const Compiled &, const ScratchFolder &)>;

} // namespace warpheat

#endif
