#ifndef WARPHEAT_CPU_RUN_BLOCK_H
#define WARPHEAT_CPU_RUN_BLOCK_H

#include "cpu/run/LaunchCounts.h"
#include "cpu/run/Warp.h"

#include <boost/context/detail/fcontext.hpp>

#include <array>
#include <functional>
#include <string>
#include <vector>

namespace warpheat::cpu {

/// Runs a launch's blocks, one at a time, on the calling host thread.
class Block {
public:
  /// Called now and then while threads poll. The argument says whether anything
  /// else has happened since the last call.
  using SpinReport = std::function<void(bool Progressed)>;

  explicit Block(unsigned Worker);
  Block(const Block &) = delete;

  void prepare(const Launch &NewJob, SpinReport Report);
  Fault run(uint64_t BlockNumber);

  /// Returns the device thread that this host thread is running, or null.
  static Thread *running();
  const Launch &job() const { return *Job; }

  // The running thread calls these functions. The first three return its result
  // when its wait is over.
  int64_t collective(Thread &Self);
  int64_t converge(Thread &Self);
  int64_t awaitBarrier(Thread &Self);
  /// Lets other threads run. \p OnlyWaiting means that this thread does nothing
  /// until another writes to memory.
  void pause(Thread &Self, bool OnlyWaiting);
  [[noreturn]] void exit(Thread &Self);
  [[noreturn]] void abandon(Fault Cause);
  [[noreturn]] void abandonToStop(std::string Message);

  /// Returns the message given to abandonToStop, or an empty string.
  const std::string &stopMessage() const { return StopMessage; }
  void commitCounts(bool RanToEnd) { Counts.commit(Job->Tables, RanToEnd); }

  /// Returns text such as "kernel f, block (1,0,0), thread (7,0,0)".
  std::string describe(const Thread &Self) const;
  [[noreturn]] void stopForDeadlock() const;

private:
  struct Barrier {
    uint32_t Expected = 0;
    uint32_t Arrived = 0;
    uint32_t Votes = 0;
    uint32_t WaitingWarps = 0;
  };

  static void startThread(boost::context::detail::transfer_t From);
  Thread *next();
  Thread *nextAfterWarpStops();
  void arriveAtBarrier(Warp &W);
  void releaseIfFull(Barrier &Bar);
  void *newContext(Thread &Fresh);
  int64_t wait(Thread &Self);

  const Launch *Job = nullptr;
  SpinReport OnSpin;
  BlockFacts Facts;
  std::vector<Thread> Threads;
  std::vector<Warp> Warps;
  std::array<Barrier, 16> Barriers;
  Warp *Current = nullptr;
  uint32_t RunnableWarps = 0;
  unsigned LiveWarps = 0;

  char *Stacks;
  /// The most recently used stack is last, and so is reused first.
  std::vector<char *> FreeStacks;
  void *WorkerContext = nullptr;
  Fault Outcome = Fault::None;
  std::string StopMessage;
  LaunchCounts Counts;
  unsigned Spins = 0;
  bool Progressed = false;
};

} // namespace warpheat::cpu

#endif
