#ifndef WARPHEAT_PTX_INSTRUMENT_H
#define WARPHEAT_PTX_INSTRUMENT_H

#include "counting/CounterUpdate.h"
#include "ptx/Module.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <set>

namespace warpheat::ptx {

/// What coverage can rely on in a module's code.
enum class CodeForm : uint8_t {
  /// It is not optimized, and comes from nvcc or NVRTC.
  Nvcc,
  /// It is as ptx/ClangCode.h describes.
  Clang,
  /// It has the markers of profile/PythonOutlines.h, and needs no mapping.
  Marked,
  /// Only its accesses to memory show that a line ran.
  Optimized
};

struct InstrumentOptions {
  /// The target under which the counts are recorded, such as "sm_90".
  std::string Target;
  /// The variable to define, which points to the manifest.
  std::string ModuleSymbol;
  /// Whether to count for coverage, or for heat.
  bool Coverage = false;
  bool Divergence = false;
  /// Whether this module's functions are never called from another module.
  bool WholeProgram = false;
  /// Whether the counts can be merged with those of Clang's front-end counters,
  /// or with those of its IR counters.
  bool LikeFrontEnd = false;
  CounterUpdate Update = CounterUpdate::Registers;
  CodeForm Code = CodeForm::Nvcc;
  /// Returns true for a file whose inlined code is attributed to the line that
  /// calls it.
  llvm::function_ref<bool(llvm::StringRef Path)> IsSystemFile;
  /// Returns a function's name in a profile.
  llvm::function_ref<std::string(llvm::StringRef Symbol)> NameOf;
  /// Returns whether the function that is named on that line is
  /// `__forceinline__`. This callback may be null.
  llvm::function_ref<bool(llvm::StringRef Path, unsigned Line)>
      IsAlwaysInlined = nullptr;
};

struct Instrumented {
  std::string Ptx;
  /// The coverage mapping, in the form of Mapping::Bytes, or an empty string.
  std::string Mapping;
};

/// Adds counters, their table and the manifest of abi/Manifest.h.
llvm::Expected<Instrumented> instrument(const Module &M,
                                        const InstrumentOptions &Options);

/// Returns the IDs of the Python functions that have markers in \p M.
std::set<llvm::StringRef> markedFunctionsIn(const Module &M);

/// Returns the module's text with only \p ModuleSymbol added, as a null
/// pointer. This is for a target that is not instrumented.
std::string withoutManifest(const Module &M, llvm::StringRef ModuleSymbol);

} // namespace warpheat::ptx

#endif
