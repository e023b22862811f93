#ifndef WARPHEAT_RUNTIME_LINUX_HIDDENHANDLER_H
#define WARPHEAT_RUNTIME_LINUX_HIDDENHANDLER_H

#include "runtime/linux/SaveAll.h"

#include <signal.h>

namespace warpheat::runtime {

/// From now on, the program sees the default action where \p Server has its
/// handler, and gets that handler when it asks for the default action.
/// \p Server must stay loaded as long as this executable or library does.
void hideHandlerOf(const HostCallbacks &Server);

/// Calls the real `sigaction`, which hides no handler.
int trueSigaction(int Signal, const struct sigaction *New,
                  struct sigaction *Old);

} // namespace warpheat::runtime

#endif
