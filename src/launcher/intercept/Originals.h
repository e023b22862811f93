// To cover host code, --build rebuilds files that have no GPU code, and a
// generator may be among them. If it were left looking new, the user's next
// build would run it. So each such file is saved first, and put back with its
// time at the end (cli/GeneratedFiles.h).

#ifndef WARPHEAT_LAUNCHER_INTERCEPT_ORIGINALS_H
#define WARPHEAT_LAUNCHER_INTERCEPT_ORIGINALS_H

#include <sys/stat.h>

namespace warpheat {

/// Saves a file that is about to look out of date.
void saveOriginal(const char *Path);

/// Returns true if \p Tool is rebuilt only because Warpheat wants that, and
/// \p Output was up to date with it before.
bool isOriginalNoNewer(const char *Tool, const struct stat &Output);

/// Forgets the original of \p Output if the compiler's or linker's arguments
/// name a file that the user has changed since.
void forgetStaleOriginal(const char *Output, int Count, char **Words);

} // namespace warpheat

#endif
