#ifndef WARPHEAT_PASSES_SOURCEPATH_H
#define WARPHEAT_PASSES_SOURCEPATH_H

#include "support/Files.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/Path.h"

namespace warpheat {

/// Returns the absolute path of the file that contains \p Scope.
inline std::string pathOf(const llvm::DIScope &Scope) {
  return normalPath(llvm::sys::path::is_absolute(Scope.getFilename())
                        ? Scope.getFilename().str()
                        : joinPath(Scope.getDirectory(), Scope.getFilename()));
}

} // namespace warpheat

#endif
