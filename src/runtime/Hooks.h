#ifndef WARPHEAT_RUNTIME_HOOKS_H
#define WARPHEAT_RUNTIME_HOOKS_H

namespace warpheat::runtime {

/// Records that a launch in \p Stream has succeeded.
void noteStarted(void *Stream);
/// Releases the lock that __warpheat_before_launch took.
void endLaunch();

/// Records that the program has loaded code on the current device. \p Symbol is
/// the device address of the variable that points to a manifest in that code.
void noteLoaded(const void *Handle, const void *Symbol);
void beforeUnload(const void *Handle);

} // namespace warpheat::runtime

#endif
