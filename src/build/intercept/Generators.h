// The part of build/GeneratedFiles.h that runs in the processes of the build.

#ifndef WARPHEAT_BUILD_INTERCEPT_GENERATORS_H
#define WARPHEAT_BUILD_INTERCEPT_GENERATORS_H

namespace warpheat {

/// Returns true if make and ninja are to believe that this source has changed.
bool looksChanged(const char *Path);

/// Records that this process, a ninja, builds in the current folder.
void recordNinja(const char *Program, int Count, char **Words);

/// Exits with 0 if this process is a rule that would write a generated file
/// again only because Warpheat had something rebuilt. If it is any other rule,
/// decides which files that keeps (Writes.h), and saves its targets.
void startRule(int Count, char **Words);

} // namespace warpheat

#endif
