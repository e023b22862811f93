// A kernel may loop without ever calling the scheduler, so only a signal can
// end it. The handler abandons the block, as after a fault. It does that only
// in generated code, since other code may hold a lock. So the signal is sent
// repeatedly, until each worker has been caught in generated code.

#include "cpu/run/Interrupt.h"

#include "cpu/run/Block.h"

#include <atomic>
#include <csignal>
#include <dlfcn.h>
#include <mutex>
#include <set>
#include <thread>

namespace warpheat::cpu {

/// Few programs use SIGURG, and it is ignored by default.
static constexpr int StopSignal = SIGURG;

static std::atomic<bool> Interrupted = false;
static std::mutex WorkersLock;
static std::set<pthread_t> Workers;

Interruptible::Interruptible() {
  const std::scoped_lock Held(WorkersLock);
  Workers.insert(pthread_self());
}

Interruptible::~Interruptible() {
  const std::scoped_lock Held(WorkersLock);
  Workers.erase(pthread_self());
}

static bool isInGeneratedCode(const mcontext_t &Registers) {
#ifdef __x86_64__
  const auto Address = Registers.gregs[REG_RIP];
#else
  const auto Address = Registers.pc;
#endif
  Dl_info Library = {};
  return dladdr(std::bit_cast<void *>(Address), &Library) == 0;
}

static void onStopSignal(int /*Signal*/, siginfo_t * /*Info*/, void *Context) {
  if (const Thread *Self = Block::running();
      Self &&
      isInGeneratedCode(static_cast<ucontext_t *>(Context)->uc_mcontext))
    Self->Owner->abandon(Fault::Stop);
}

[[noreturn]] static void signalWorkers() {
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    const std::scoped_lock Held(WorkersLock);
    for (const pthread_t Worker : Workers)
      pthread_kill(Worker, StopSignal);
  }
}

void interruptKernels() {
  struct sigaction Action = {};
  Action.sa_sigaction = onStopSignal;
  Action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(StopSignal, &Action, nullptr);
  Interrupted = true;
  // Another thread sends the signals, because this thread must sleep. The
  // thread that received the program's signal, which may be a worker, waits in
  // its handler until it sees this thread asleep.
  std::thread(signalWorkers).detach();
  waitForLaunch();
}

bool isInterrupted() { return Interrupted; }

} // namespace warpheat::cpu
