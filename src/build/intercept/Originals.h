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
/// Returns true during GeneratedFiles::protect, when the tree is up to date
/// apart from Warpheat's own changes.
bool isProtecting();

/// Copies a file with its mode and times. Returns false if that fails, or if
/// \p Copy already exists.
bool copyWithTimes(const char *Path, const char *Copy);

/// Records that the file has been made to look out of date.
void noteOutdated(const char *Path);
/// Saves a file that is about to be rebuilt, if Warpheat caused the rebuild.
void saveOriginal(const char *Path);
/// Records that an intercepted compiler or linker writes this file.
void noteWritten(const char *Path);
/// Records each input of a compiler or linker that has GPU code and has not
/// been rebuilt.
void noteLeftOut(int Count, char **Words);

/// Returns true if \p Tool was rebuilt only because of Warpheat, and \p Output
/// was up to date with the original.
bool isOriginalNoNewer(const char *Tool, const struct stat &Output);

/// Forgets the original of \p Output if the compiler's or linker's arguments
/// name a file that the user has changed since.
void forgetStaleOriginal(const char *Output, int Count, char **Words);

} // namespace warpheat

#endif
