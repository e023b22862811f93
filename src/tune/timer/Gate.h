#ifndef WARPHEAT_TUNE_TIMER_GATE_H
#define WARPHEAT_TUNE_TIMER_GATE_H

#include "tune/timer/Stage.h"

#include <condition_variable>
#include <functional>
#include <mutex>
#include <set>

namespace warpheat {

/// Keeps the program's other threads from using the GPU during a rehearsal,
/// which would undo their work along with its own. A process has one.
class Gate {
public:
  /// These go around each call of the GPU's API. Calls may nest.
  void enter();
  void leave();
  /// Waiting for the whole GPU would end a stream's capture with an error.
  void noteCapture(const void *Stream, bool Begins);
  bool isCapturing();

  /// Lets no other thread in, and waits for those that are inside. Then runs
  /// \p WaitForGpu on a thread of its own, since work that is under way may be
  /// waiting for the program's next step. Returns null, or else why it gave up.
  /// open must follow.
  const char *close(Patience Limit, const std::function<bool()> &WaitForGpu);
  void open();

private:
  std::mutex Lock;
  std::condition_variable Changed;
  unsigned NumInside = 0;
  bool IsClosed = false;
  std::multiset<const void *> Capturing;
};

/// Never destroyed, since the program's destructors make calls too.
Gate &gate();

/// Stands around one call.
class ThroughGate {
public:
  ThroughGate() { gate().enter(); }
  ThroughGate(const ThroughGate &) = delete;
  ThroughGate &operator=(const ThroughGate &) = delete;
  ~ThroughGate() { gate().leave(); }
};

/// Takes this thread out of any calls that it is in, and back in at its end.
/// The library in front of the driver starts a rehearsal in the middle of
/// cudart's call, and the gate must not wait for that call to end.
class OutsideGate {
public:
  OutsideGate();
  OutsideGate(const OutsideGate &) = delete;
  OutsideGate &operator=(const OutsideGate &) = delete;
  ~OutsideGate();

private:
  unsigned NumCalls = 0;
};

/// True if the process has a thread besides the caller and the driver's own.
bool hasOtherThreads();

} // namespace warpheat

#endif
