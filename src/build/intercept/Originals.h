// `cover` rebuilds the user's objects and programs with counters. If it left
// them so, or left a generator looking new, the user's next build would go
// wrong. So each file is saved just before it is rebuilt, and put back with its
// time at the end (build/GeneratedFiles.h).

#ifndef WARPHEAT_BUILD_INTERCEPT_ORIGINALS_H
#define WARPHEAT_BUILD_INTERCEPT_ORIGINALS_H

#include <sys/stat.h>

namespace warpheat {

/// Returns true if this is a regular file from before the command began.
bool isOld(const char *Path);
/// Returns true while the tree is up to date but for what Warpheat has done.
bool isProtecting();

/// Copies a file to a place where there is none yet.
bool copyWithTimes(const char *Path, const char *Copy);

/// Records that the file has been made to look out of date.
void noteOutdated(const char *Path);
/// Saves a file that is about to be rebuilt, if that is Warpheat's doing.
void saveOriginal(const char *Path);
/// Records that a compiler or linker writes this file under orders.
void noteWritten(const char *Path);
/// Records each old file of GPU code among a compiler's or linker's inputs.
void noteLeftOut(int Count, char **Words);

/// Returns true if \p Tool is rebuilt only because Warpheat wants that, and
/// \p Output was up to date with it before.
bool isOriginalNoNewer(const char *Tool, const struct stat &Output);

/// Forgets the original of \p Output if the compiler's or linker's arguments
/// name a file that the user has changed since.
void forgetStaleOriginal(const char *Output, int Count, char **Words);

} // namespace warpheat

#endif
