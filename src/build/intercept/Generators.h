// The part of build/GeneratedFiles.h that runs in the processes of the build.

#ifndef WARPHEAT_BUILD_INTERCEPT_GENERATORS_H
#define WARPHEAT_BUILD_INTERCEPT_GENERATORS_H

namespace warpheat {

/// Returns true if make and ninja are to believe that this source has changed.
bool looksChanged(const char *Path);

/// Records that this process, a ninja, builds in the current folder.
void recordNinja(const char *Program, int Count, char **Words);

/// Exits with 0 if this process starts a rule that would regenerate a file only
/// because Warpheat had something rebuilt. For any other rule, it decides which
/// files the rule must not replace (Writes.h), and saves the rule's targets.
void startRule(int Count, char **Words);

} // namespace warpheat

#endif
