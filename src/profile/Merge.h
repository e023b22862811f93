#ifndef WARPHEAT_PROFILE_MERGE_H
#define WARPHEAT_PROFILE_MERGE_H

#include "profile/Profile.h"

namespace warpheat {

/// Merges count files with the launch facts beside them, folders of raw files,
/// and profiles. The result is not tuned, because decisions hold only for the
/// counts they were made with. With \p SkipBad, a file that cannot be read is
/// reported and skipped.
llvm::Expected<Profile> merge(llvm::ArrayRef<std::string> Paths,
                              bool SkipBad = false);

/// Returns the files, at any depth below \p Folder, that mark runs which have
/// not saved their counts.
std::vector<std::string> unsavedRuns(llvm::StringRef Folder);

/// Returns the bytes of an indexed profile that has no functions.
std::string emptyCounts();

} // namespace warpheat

#endif
