#ifndef WARPHEAT_TUNE_TIMER_GATE_H
#define WARPHEAT_TUNE_TIMER_GATE_H

#include "tune/timer/ReplayBackend.h"

#include <condition_variable>
#include <functional>
#include <mutex>
#include <set>

namespace warpheat {

/// Keeps the program's other threads from using the GPU during a rehearsal,
/// since restoring memory would undo their work too. A process has one gate.
class Gate {
public:
  /// enter and leave surround each call of the GPU's API. Calls may nest.
  void enter();
  void leave();
  /// Records that a stream's capture begins or ends. Synchronizing the whole
  /// GPU would end a capture with an error.
  void noteCapture(const void *Stream, bool Begins);
  bool isCapturing();

  /// Blocks other threads from entering, and waits for those that are inside.
  /// Then runs \p WaitForGpu on a new thread, since queued work may be waiting
  /// for the program's next action. Returns null on success, or why it gave up.
  /// In both cases open must follow.
  const char *close(Seconds Limit, const std::function<bool()> &WaitForGpu);
  void open();

private:
  std::mutex Lock;
  std::condition_variable Changed;
  unsigned NumInside = 0;
  bool IsClosed = false;
  std::multiset<const void *> Capturing;
};

/// Returns the process's gate. It is never destroyed, since the program's
/// destructors make calls too.
Gate &gate();

/// Keeps this thread inside the gate for the duration of one API call.
class InsideGate {
public:
  InsideGate() { gate().enter(); }
  InsideGate(const InsideGate &) = delete;
  InsideGate &operator=(const InsideGate &) = delete;
  ~InsideGate() { gate().leave(); }
};

/// Leaves the gate for all calls that this thread is in, and enters it again
/// when destroyed. The driver library starts a rehearsal in the middle of a
/// cudart call, and the gate must not wait for that call to end.
class OutsideGate {
public:
  OutsideGate();
  OutsideGate(const OutsideGate &) = delete;
  OutsideGate &operator=(const OutsideGate &) = delete;
  ~OutsideGate();

private:
  unsigned NumCalls = 0;
};

/// Returns true if the process has a thread besides the caller and the driver's
/// own.
bool hasOtherThreads();

} // namespace warpheat

#endif
