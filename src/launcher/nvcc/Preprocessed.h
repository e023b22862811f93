// What the line markers in a preprocessor's output tell.

#ifndef WARPHEAT_LAUNCHER_NVCC_PREPROCESSED_H
#define WARPHEAT_LAUNCHER_NVCC_PREPROCESSED_H

#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace warpheat {

struct IncludedFile {
  /// As the preprocessor spells it.
  std::string Path;
  bool IsSystem = false;
};

/// Each once, the source first.
std::vector<IncludedFile> includedFiles(llvm::StringRef Preprocessed);

/// True if the absolute \p Path is in the toolkit's folder.
bool isInToolkit(llvm::StringRef Path, llvm::StringRef Toolkit);

} // namespace warpheat

#endif
