// Workers take blocks in order, so a block that waits for an earlier one, as in
// a single-pass scan, always finds it running. A block may also wait for a
// later one, which a GPU with room for both allows. So when every worker only
// spins, more workers are added; and if no block is left for them, it is a
// deadlock. Workers are also added, slowly, while blocks keep polling and none
// ends.

#include "cpu/run/Launch.h"

#include "cpu/run/Block.h"
#include "cpu/run/Faults.h"
#include "cpu/run/Interrupt.h"
#include "cpu/run/Stop.h"
#include "support/Messages.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/Threading.h"

#include <atomic>
#include <cfenv>
#include <condition_variable>
#include <mutex>
#include <thread>

using namespace llvm;
using Clock = std::chrono::steady_clock;

namespace warpheat::cpu {

/// Exceeds the number of blocks that can be resident on a GPU.
static constexpr unsigned MaxWorkers = 8192;
/// In a quiet round, every worker reports that it only spun. After three such
/// rounds, each worker has seen what the others last wrote.
static constexpr unsigned QuietRoundsToGrow = 3;
static constexpr std::chrono::milliseconds StallToGrow(250);
/// Leaves another host thread enough time to end the wait.
static constexpr std::chrono::seconds DeadlockTimeout(5);

namespace {

class Workers {
public:
  /// Sets \p StopMessage if a thread has asked to stop the program.
  Fault run(const Launch &NewJob, std::string &StopMessage);

private:
  using Guard = std::unique_lock<std::mutex>;

  void requestHelpers(uint64_t Count);
  [[noreturn]] void help();
  void work(Guard &Held);
  void noteSpin(Block &Spinning, uint64_t &ReportedIn, bool Progressed);
  void startRound(unsigned Quiet);
  bool grow();

  std::mutex Lock;
  std::condition_variable HelpRequested, AllFinished;
  std::vector<Block *> SpareBlocks;
  SetVector<Block *> UsedBlocks;
  std::string FirstStop;
  unsigned NumBlocks = 0, IdleHelpers = 0, HelpersRequested = 0, Working = 0;

  const Launch *Job = nullptr;
  std::atomic<uint64_t> NextBlock = 0;
  std::atomic<Fault> Outcome = Fault::None;

  uint64_t Round = 0;
  unsigned Reports = 0, QuietRounds = 0;
  Clock::time_point QuietSince;
  uint64_t StalledAt = 0;
  Clock::time_point StalledSince;
};

} // namespace

void Workers::requestHelpers(uint64_t Count) {
  HelpersRequested = Count;
  for (; IdleHelpers < HelpersRequested; ++IdleHelpers)
    std::thread(&Workers::help, this).detach();
  for (unsigned I = 0; I < HelpersRequested; ++I)
    HelpRequested.notify_one();
}

void Workers::help() {
  for (Guard Held(Lock);; ++IdleHelpers) {
    HelpRequested.wait(Held, [&] { return HelpersRequested > 0; });
    --HelpersRequested;
    --IdleHelpers;
    work(Held);
  }
}

void Workers::startRound(unsigned Quiet) {
  ++Round;
  Reports = 0;
  QuietRounds = Quiet;
  if (Quiet == 1)
    QuietSince = Clock::now();
}

bool Workers::grow() {
  if (NextBlock >= Job->GridSize.count() || Working >= MaxWorkers)
    return false;
  StalledSince = Clock::now();
  requestHelpers(Working);
  return true;
}

void Workers::noteSpin(Block &Spinning, uint64_t &ReportedIn, bool Progressed) {
  // The block that the spinning block waits for may have failed.
  if (Outcome != Fault::None)
    Spinning.abandon(Outcome);
  if (!Progressed)
    std::this_thread::yield();
  Guard Held(Lock);
  if (const uint64_t Next = NextBlock; std::exchange(StalledAt, Next) != Next)
    StalledSince = Clock::now();
  else if (Clock::now() - StalledSince > StallToGrow)
    grow();
  if (Progressed)
    return startRound(0);
  if (std::exchange(ReportedIn, Round) == Round || ++Reports < Working)
    return;
  startRound(QuietRounds + 1);
  if (QuietRounds >= QuietRoundsToGrow && !grow() &&
      Clock::now() - QuietSince > DeadlockTimeout) {
    Held.unlock();
    Spinning.stopForDeadlock();
  }
}

void Workers::work(Guard &Held) {
  if (SpareBlocks.empty())
    SpareBlocks.push_back(new Block(NumBlocks++));
  Block *Runner = SpareBlocks.back();
  SpareBlocks.pop_back();
  ++Working;
  startRound(0);
  Held.unlock();

  // Host code may have changed the rounding mode or enabled flush-to-zero.
  std::fenv_t HostEnvironment;
  std::ignore = std::fegetenv(&HostEnvironment);
  std::ignore = std::fesetenv(FE_DFL_ENV);
  const Interruptible ThisThread;
  uint64_t ReportedIn = 0;
  Runner->prepare(*Job, [&](bool Progressed) {
    noteSpin(*Runner, ReportedIn, Progressed);
  });
  for (uint64_t Number = 0; Outcome == Fault::None &&
                            (Number = NextBlock++) < Job->GridSize.count();)
    if (const Fault Result = Runner->run(Number); Result != Fault::None)
      Outcome = Result;
  std::ignore = std::fesetenv(&HostEnvironment);

  Held.lock();
  SpareBlocks.push_back(Runner);
  UsedBlocks.insert(Runner);
  if (FirstStop.empty())
    FirstStop = Runner->stopMessage();
  startRound(0);
  if (--Working == 0)
    AllFinished.notify_one();
}

Fault Workers::run(const Launch &NewJob, std::string &StopMessage) {
  static const unsigned Cores = hardware_concurrency().compute_thread_count();
  Guard Held(Lock);
  Job = &NewJob;
  NextBlock = StalledAt = 0;
  Outcome = Fault::None;
  requestHelpers(std::min<uint64_t>(Cores, Job->GridSize.count()) - 1);
  work(Held);
  AllFinished.wait(Held, [&] { return Working == 0; });
  HelpersRequested = 0;
  for (Block *Used : UsedBlocks.takeVector())
    Used->commitCounts(/*RanToEnd=*/Outcome == Fault::None);
  StopMessage = std::exchange(FirstStop, "");
  return Outcome;
}

static std::mutex LaunchLock;

void waitForLaunch() { const std::scoped_lock Held(LaunchLock); }

Fault runKernel(const Launch &Job) {
  catchFaults();
  // The pool is never destroyed, since its threads never end.
  static auto *Pool = new Workers;
  std::unique_lock Held(LaunchLock);
  std::string StopMessage;
  const Fault Outcome =
      isInterrupted() ? Fault::None : Pool->run(Job, StopMessage);
  const bool LosesCounts =
      Outcome != Fault::None &&
      !all_of(Job.Tables, std::mem_fn(&CounterTable::IsUpdatedDirectly));
  if (isInterrupted()) {
    if (LosesCounts)
      say("device counts were lost: the interrupted launch is left out, since "
          "its threads still held the counts in registers");
    stopForSignal([&] { Held.unlock(); });
  }
  Held.unlock();
  if (StopMessage.empty())
    return Outcome;
  if (LosesCounts)
    StopMessage += "\n  this launch is left out of the counts, since its "
                   "threads had them in registers";
  stop(StopMessage);
}

} // namespace warpheat::cpu
