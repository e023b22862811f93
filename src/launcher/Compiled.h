#ifndef WARPHEAT_LAUNCHER_COMPILED_H
#define WARPHEAT_LAUNCHER_COMPILED_H

#include "support/Files.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace warpheat {

/// What a command compiled; nothing, if it only linked or preprocessed.
struct Compiled {
  /// The real paths of the sources.
  std::vector<std::string> Sources;
  /// Absolute paths.
  std::vector<std::string> Outputs;
  std::string Depfile;
  bool HasDeviceCode = false;
  /// HIP code without its host side, for a program to load.
  bool HasCodeObject = false;
  /// It links nothing, and defines no kernels but those with these stable
  /// names.
  bool ListsKernels = false;
  std::vector<std::string> Kernels;
  bool IsRelocatable = false;
  /// Where Clang has its runtime for host counters, and for which processor.
  std::string ResourceFolder;
  std::string HostArchitecture;

  void addSource(llvm::StringRef Path);
  /// Unless it is a temporary file, or none at all.
  void addOutput(llvm::StringRef Path, const ScratchFolder &Scratch);
};

/// Hears of a command that succeeded, while its temporary files are there.
using CompileObserver =
    llvm::function_ref<llvm::Error(const Compiled &, const ScratchFolder &)>;

} // namespace warpheat

#endif
