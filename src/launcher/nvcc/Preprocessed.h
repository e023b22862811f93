// Reads the line markers in a preprocessor's output.

#ifndef WARPHEAT_LAUNCHER_NVCC_PREPROCESSED_H
#define WARPHEAT_LAUNCHER_NVCC_PREPROCESSED_H

#include "llvm/ADT/StringRef.h"

#include <set>
#include <string>
#include <vector>

namespace warpheat {

struct IncludedFile {
  /// The path, as the preprocessor spells it.
  std::string Path;
  bool IsSystem = false;
};

/// Returns the source file, and then each included file once.
std::vector<IncludedFile> includedFiles(llvm::StringRef Preprocessed);

/// A set of source lines, each an absolute path and a line number.
using SourceLineSet = std::set<std::pair<std::string, unsigned>>;

/// Returns the lines from each `__forceinline__` to its function's body,
/// whichever macro has put it there.
SourceLineSet headsOfForcedInlines(llvm::StringRef Preprocessed);

/// Returns true if the absolute \p Path is in the toolkit's folder.
bool isInToolkit(llvm::StringRef Path, llvm::StringRef Toolkit);

} // namespace warpheat

#endif
