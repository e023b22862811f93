#ifndef WARPHEAT_PASSES_USE_STALEPROFILE_H
#define WARPHEAT_PASSES_USE_STALEPROFILE_H

#include "llvm/IR/Module.h"

namespace warpheat {

/// Reports how many functions do not match \p Profile. Call this just after
/// LLVM has applied the profile. The report is not a compiler warning, so that
/// -Werror still builds.
void reportStaleFunctions(const llvm::Module &M, llvm::StringRef Profile);

} // namespace warpheat

#endif
