// A command that has moved the user's program or made a temporary folder must
// not die at once. So it only records a signal. The running step is stopped,
// later steps fail, and the command cleans up as after any failure.

#ifndef WARPHEAT_SUPPORT_SIGNALS_H
#define WARPHEAT_SUPPORT_SIGNALS_H

#include "llvm/Support/Error.h"

#include <sys/types.h>
#include <vector>

namespace warpheat {

/// From now on, signals that would end this process are only recorded, and
/// writing to a closed pipe is an ordinary error. Child processes are not
/// affected.
void deferSignals();

/// Returns how many signals have been recorded.
unsigned numSignals();

/// Fails if a signal has been recorded.
llvm::Error checkInterrupt();

/// Ends this process with the last recorded signal, if there was one.
void raiseDeferredSignal();

/// Forwards the last signal to \p Child and to every other process that this
/// one has started, and returns once they have all ended. A daemon, which has
/// its own session, is left alone.
void stopDescendants(pid_t Child);

/// Returns the processes that started this one, directly or not.
std::vector<pid_t> ancestors();

} // namespace warpheat

#endif
