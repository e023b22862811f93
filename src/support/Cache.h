// The user's cache, which any number of processes may share.

#ifndef WARPHEAT_SUPPORT_CACHE_H
#define WARPHEAT_SUPPORT_CACHE_H

#include "llvm/Support/Error.h"

#include <string>

namespace warpheat {

constexpr char CacheVariable[] = "WARPHEAT_CACHE";

/// Returns the path of a folder in the cache, which need not exist.
llvm::Expected<std::string> cacheFolder(llvm::StringRef Name);
/// Also makes the folder, and fails if it cannot be written.
llvm::Expected<std::string> makeCacheFolder(llvm::StringRef Name);

/// Returns a folder's name for \p Contents. Another build of Warpheat makes
/// other files, and so gets another name.
std::string keyOfThisBuild(llvm::StringRef Contents);

} // namespace warpheat

#endif
