// A command that has moved the user's program or made a temporary folder must
// not die where it stands. So it only notes a signal. The step that is running
// is stopped, later steps fail, and the command cleans up as after any failure.

#ifndef WARPHEAT_SUPPORT_SIGNALS_H
#define WARPHEAT_SUPPORT_SIGNALS_H

#include "llvm/Support/Error.h"

#include <sys/types.h>
#include <vector>

namespace warpheat {

/// From now on, signals that would end this process are only noted, and writing
/// to a closed pipe is an ordinary error. Programs that it starts are not
/// affected.
void deferSignals();

/// Returns how many signals have been noted.
unsigned numSignals();

/// Fails if a signal has been noted.
llvm::Error checkInterrupt();

/// Dies of the last signal that was noted, if there was one.
void raiseDeferredSignal();

/// Passes the last signal on to \p Child and to everything else that this
/// process has started, and returns once all of that has ended. A daemon, which
/// has its own session, is left alone.
void stopDescendants(pid_t Child);

/// Returns the processes that started this one, directly or not.
std::vector<pid_t> ancestors();

} // namespace warpheat

#endif
