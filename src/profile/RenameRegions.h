#ifndef WARPHEAT_PROFILE_RENAMEREGIONS_H
#define WARPHEAT_PROFILE_RENAMEREGIONS_H

#include "profile/Profile.h"

namespace warpheat {

/// Gives the OpenMP regions in \p Target's part of a profile the names that
/// they have now, which are among \p Current. \p Path is only for messages.
llvm::Error renameRegions(Profile &Contents, llvm::StringRef Target,
                          llvm::ArrayRef<std::string> Current,
                          llvm::StringRef Path);

} // namespace warpheat

#endif
