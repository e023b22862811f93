#ifndef WARPHEAT_PASSES_USE_STALEPROFILE_H
#define WARPHEAT_PASSES_USE_STALEPROFILE_H

#include "llvm/IR/Module.h"

namespace warpheat {

/// Just after LLVM has applied \p Profile, says how many functions it did not
/// fit. This is not a compiler warning, so that -Werror still builds.
void reportStaleFunctions(const llvm::Module &M, llvm::StringRef Profile);

} // namespace warpheat

#endif
