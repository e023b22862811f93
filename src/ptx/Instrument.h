#ifndef WARPHEAT_PTX_INSTRUMENT_H
#define WARPHEAT_PTX_INSTRUMENT_H

#include "counting/CounterUpdate.h"
#include "ptx/Module.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace warpheat::ptx {

struct InstrumentOptions {
  /// The name of the counts, such as "sm_90".
  std::string Target;
  /// The variable to define, which points to the manifest.
  std::string ModuleSymbol;
  /// For coverage, of code that is not optimized; else for heat.
  bool Coverage = false;
  bool Divergence = false;
  /// No other module calls its functions.
  bool WholeProgram = false;
  /// Which of Clang's two kinds of counters these can be merged with.
  bool LikeFrontEnd = false;
  CounterUpdate Update = CounterUpdate::Registers;
  /// Clang has made the PTX; for coverage, as ptx/ClangCode.h describes.
  bool IsFromClang = false;
  /// Code from such a file counts for the line that calls it.
  llvm::function_ref<bool(llvm::StringRef Path)> IsSystemFile;
  /// A function's name in a profile.
  llvm::function_ref<std::string(llvm::StringRef Symbol)> NameOf;
  /// Whether the function that is named on that line is `__forceinline__`. It
  /// may be null.
  llvm::function_ref<bool(llvm::StringRef Path, unsigned Line)>
      IsAlwaysInlined = nullptr;
};

struct Instrumented {
  std::string Ptx;
  /// As Mapping::Bytes; empty if there is none.
  std::string Mapping;
};

/// Adds counters, their table and the manifest of abi/Manifest.h.
llvm::Expected<Instrumented> instrument(const Module &M,
                                        const InstrumentOptions &Options);

/// Defines the variable alone, for a target that is not instrumented.
std::string withoutManifest(const Module &M, llvm::StringRef ModuleSymbol);

} // namespace warpheat::ptx

#endif
