#ifndef WARPHEAT_PROFILE_INDEXEDBOUNDS_H
#define WARPHEAT_PROFILE_INDEXEDBOUNDS_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace warpheat {

/// Checks the offsets and lengths of a .profdata that LLVM's reader trusts.
llvm::Error checkIndexedBounds(llvm::StringRef Bytes);

} // namespace warpheat

#endif
