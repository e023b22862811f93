#ifndef WARPHEAT_PASSES_SOURCEPATH_H
#define WARPHEAT_PASSES_SOURCEPATH_H

#include "support/Files.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/Path.h"

namespace warpheat {

/// Of the file that it is in; absolute.
inline std::string pathOf(const llvm::DIScope &Scope) {
  return normalPath(llvm::sys::path::is_absolute(Scope.getFilename())
                        ? Scope.getFilename().str()
                        : joinPath(Scope.getDirectory(), Scope.getFilename()));
}

} // namespace warpheat

#endif
