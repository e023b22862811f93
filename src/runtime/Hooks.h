#ifndef WARPHEAT_RUNTIME_HOOKS_H
#define WARPHEAT_RUNTIME_HOOKS_H

namespace warpheat::runtime {

/// A launch in that stream has succeeded.
void noteStarted(void *Stream);
/// Ends what __warpheat_before_launch began.
void endLaunch();

/// The program has loaded code on the current device, which has a module's
/// symbol at the device address \p Symbol.
void noteLoaded(const void *Handle, const void *Symbol);
void beforeUnload(const void *Handle);

} // namespace warpheat::runtime

#endif
