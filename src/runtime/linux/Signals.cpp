// Saves the counts when SIGINT, SIGTERM or SIGHUP would end the program, and
// then lets the signal do that. The plugin adds this to each executable and
// library that has counters, and the first to start serves them all.
//
// Saving needs the heap, files and the GPU's driver, none of which a signal
// handler may use. So the handler only wakes a thread, the *saver*, which has
// slept until then. The interrupted thread waits in the handler, since the
// plain program would not have gone on either. But it may have been interrupted
// while it held a lock that the saver needs. So if the saver makes no progress,
// the handler returns, and the thread runs until its next launch or its exit.

#include "runtime/linux/HiddenHandler.h"
#include "runtime/linux/Notes.h"

#include <semaphore.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

// Older C libraries have these only in libpthread, which a program need not
// link.
#pragma weak pthread_create
#pragma weak pthread_getcpuclockid
#pragma weak pthread_join
#pragma weak pthread_key_create
#pragma weak pthread_key_delete
#pragma weak pthread_kill
#pragma weak pthread_setspecific
#pragma weak pthread_sigmask
#pragma weak sem_init
#pragma weak sem_post
#pragma weak sem_wait

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" __attribute__((weak, visibility("default"))) void __tsan_init();

namespace warpheat::runtime {

static constexpr int EndingSignals[] = {SIGINT, SIGTERM, SIGHUP};
/// The saver is considered stuck if it has not run for this long.
static constexpr timespec StuckTime = {0, 300'000'000};
/// The saver may also spin on a lock, so the handler waits at most this many
/// times.
static constexpr unsigned MaxWaits = 15;
static constexpr time_t SecondsToSave = 8;

static pthread_t Saver;
static clockid_t SaverClock;
static sem_t WakeUp;
static pthread_key_t ThreadEnd;
/// The process in which the saver runs, or zero.
static unsigned SaversProcess;
/// The first signal that arrived, or zero.
static int Received;

static void setHandler(int Signal, void (*Handler)(int)) {
  struct sigaction Action = {};
  Action.sa_handler = Handler;
  Action.sa_flags = SA_RESTART;
  sigfillset(&Action.sa_mask);
  trueSigaction(Signal, &Action, nullptr);
}

static bool hasHandler(int Signal, void (*Handler)(int)) {
  struct sigaction Action = {};
  return trueSigaction(Signal, nullptr, &Action) == 0 &&
         Action.sa_handler == Handler;
}

static void unblock(int Signal) {
  sigset_t Only;
  sigemptyset(&Only);
  sigaddset(&Only, Signal);
  pthread_sigmask(SIG_UNBLOCK, &Only, nullptr);
}

static void dieOf(int Signal) {
  setHandler(Signal, SIG_DFL);
  unblock(Signal);
  pthread_kill(pthread_self(), Signal);
}

static int received() { return __atomic_load_n(&Received, __ATOMIC_SEQ_CST); }

static bool hasSaver() {
  return __atomic_load_n(&SaversProcess, __ATOMIC_SEQ_CST) == os::processId();
}

static void waitForDeath() {
  for (;;)
    nanosleep(&StuckTime, nullptr);
}

/// Ends the process if saving takes too long. The file that marks unsaved
/// counts then stays, and shows the loss.
static void limitTimeToSave() {
  setHandler(SIGALRM, [](int) { dieOf(received()); });
  const itimerval Once = {{}, {SecondsToSave, 0}};
  setitimer(ITIMER_REAL, &Once, nullptr);
  unblock(SIGALRM);
}

static void *runSaver(void * /*Unused*/) {
  while (sem_wait(&WakeUp) != 0) {
  }
  if (received() == 0)
    return nullptr;
  limitTimeToSave();
  // Another thread must not end the program in its own way meanwhile.
  (void)atexit(waitForDeath);
  saveAllCounts();
  dieOf(received());
  return nullptr;
}

static void waitWhileSaverRuns() {
  timespec Before = {};
  for (unsigned I = 0; I < MaxWaits; ++I) {
    nanosleep(&StuckTime, nullptr);
    timespec Used = {};
    clock_gettime(SaverClock, &Used);
    if (Used.tv_sec == Before.tv_sec && Used.tv_nsec == Before.tv_nsec)
      return;
    Before = Used;
  }
}

static void onSignal(int Signal) {
  // The program's own handler may call the one that it replaced, unless that
  // was the default.
  if (!hasHandler(Signal, onSignal))
    return;
  if (!hasSaver())
    return dieOf(Signal);
  const int SavedErrno = errno;
  if (int None = 0; __atomic_compare_exchange_n(
          &Received, &None, Signal, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
    sem_post(&WakeUp);
  waitWhileSaverRuns();
  errno = SavedErrno;
}

/// The saver blocks all signals, so those that the program blocks stay pending.
static void startSaver() {
  sigset_t All;
  sigset_t Before;
  sigfillset(&All);
  pthread_sigmask(SIG_SETMASK, &All, &Before);
  Received = 0;
  if (sem_init(&WakeUp, 0, 0) == 0 &&
      pthread_create(&Saver, nullptr, runSaver, nullptr) == 0 &&
      pthread_getcpuclockid(Saver, &SaverClock) == 0)
    __atomic_store_n(&SaversProcess, os::processId(), __ATOMIC_SEQ_CST);
  pthread_sigmask(SIG_SETMASK, &Before, nullptr);
}

/// Starts a new saver in a forked child, except under ThreadSanitizer, which
/// allows no new thread there.
static void restartInChild() {
  if (SaversProcess == 0 || __tsan_init)
    return;
  // The thread that forked is now the main thread.
  pthread_setspecific(ThreadEnd, &Saver);
  startSaver();
}

/// Runs at exit, when this library is unloaded, and if the main thread ends,
/// since the saver must not keep the process alive.
static void stopSaver() {
  for (const int Signal : EndingSignals)
    if (hasHandler(Signal, onSignal) && received() == 0)
      setHandler(Signal, SIG_DFL);
  if (!hasSaver())
    return;
  pthread_key_delete(ThreadEnd);
  sem_post(&WakeUp);
  pthread_join(Saver, nullptr);
  __atomic_store_n(&SaversProcess, 0, __ATOMIC_SEQ_CST);
  if (received() != 0)
    dieOf(received());
}

static void replaceDefault(int Signal) {
  for (const int Ending : EndingSignals)
    if (Signal == Ending && hasHandler(Signal, SIG_DFL) && hasSaver())
      setHandler(Signal, onSignal);
}

// NOLINTNEXTLINE(misc-use-internal-linkage): the plugin's note points here.
HostCallbacks LocalCallbacks asm("__warpheat_part");

static const HostCallbacks *callbacksOf(const dl_phdr_info &Library) {
  return static_cast<const HostCallbacks *>(
      findNote(Library, abi::RuntimeKind::Signals));
}

/// Returns the callbacks of the binary that has the saver, or null.
static const HostCallbacks *findServer() {
  const HostCallbacks *Server = nullptr;
  forEachLibrary([&](const dl_phdr_info &Library) {
    if (const HostCallbacks *Callbacks = callbacksOf(Library);
        Callbacks && Callbacks->HasSaver && Callbacks->HasSaver())
      Server = Callbacks;
    return Server != nullptr;
  });
  return Server;
}

/// The loader lists the executable first.
static bool isInExecutable() {
  const HostCallbacks *First = nullptr;
  forEachLibrary([&](const dl_phdr_info &Library) {
    First = callbacksOf(Library);
    return true;
  });
  return First == &LocalCallbacks;
}

/// The counts are about to be written, and must not be added twice.
static void leave() {
  LocalCallbacks.SaveCounts = nullptr;
  stopSaver();
}

static void catchSignals() {
  if (LocalCallbacks.HasSaver)
    return;
  LocalCallbacks = {saveHostCounts, hasSaver, onSignal, replaceDefault};
  saveHostCountsLast();
  const HostCallbacks *Server = findServer();
  // That library's `sigaction` may not be visible to the program. A library
  // that has started before the executable is never unloaded.
  if (Server && isInExecutable())
    hideHandlerOf(*Server);
  // No signal's default action ends the first process of a container.
  if (atexit(leave) != 0 || !pthread_create || os::processId() == 1 || Server ||
      pthread_key_create(&ThreadEnd, [](void *) { stopSaver(); }) != 0)
    return;
  if (syscall(SYS_gettid) == os::processId())
    pthread_setspecific(ThreadEnd, &Saver);
  startSaver();
  pthread_atfork(nullptr, nullptr, restartInChild);
  hideHandlerOf(LocalCallbacks);
  for (const int Signal : EndingSignals)
    replaceDefault(Signal);
}

} // namespace warpheat::runtime

void __warpheat_catch_v1() { warpheat::runtime::catchSignals(); }
