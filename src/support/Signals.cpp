#include "support/Signals.h"

#include "support/Messages.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <atomic>
#include <csignal>
#include <thread>
#include <unistd.h>

using namespace llvm;
using namespace std::chrono_literals;

namespace warpheat {

/// This variable lists the Warpheat processes among a process's ancestors, as
/// in "12,34". Unlike the chain of parents, it survives the death of a shell in
/// between.
static constexpr char StartedByVariable[] = "WARPHEAT_STARTED_BY";

static std::atomic<unsigned> NumSignals = 0;
static std::atomic<int> LastSignal = 0;

/// Installs \p Handler. An empty handler is better than SIG_IGN, since `exec`
/// resets a handler but passes SIG_IGN on.
static void installHandler(int Signal, void (*Handler)(int)) {
  struct sigaction Action = {};
  sigaction(Signal, nullptr, &Action);
  // An ignored signal stays ignored, as `nohup` intends. SIGINT is the
  // exception: a script ignores it for every background job, and may still send
  // it.
  if (Action.sa_handler == SIG_IGN && Signal != SIGINT)
    return;
  Action.sa_handler = Handler;
  // Without SA_RESTART, the signal also interrupts waitpid.
  Action.sa_flags = 0;
  sigaction(Signal, &Action, nullptr);
}

void deferSignals() {
  for (const int Signal :
       {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGXCPU})
    installHandler(Signal, [](int Received) {
      LastSignal = Received;
      ++NumSignals;
    });
  for (const int Signal : {SIGPIPE, SIGXFSZ})
    installHandler(Signal, [](int) {});
  const char *Starters = getenv(StartedByVariable);
  setenv(StartedByVariable,
         formatv("{0},{1}", Starters ? Starters : "", getpid()).str().c_str(),
         /*overwrite=*/1);
}

unsigned numSignals() { return NumSignals; }

Error checkInterrupt() {
  return NumSignals == 0 ? Error::success() : failure("interrupted");
}

void raiseDeferredSignal() {
  if (NumSignals == 0)
    return;
  std::ignore = std::signal(LastSignal, SIG_DFL);
  std::ignore = std::raise(LastSignal);
}

static std::string readProcFile(pid_t Process, StringRef Name) {
  const auto File =
      MemoryBuffer::getFileAsStream("/proc/" + Twine(Process) + "/" + Name);
  return File ? (*File)->getBuffer().str() : "";
}

/// Returns the process and its chain of parents, or nothing if it has ended.
static std::vector<pid_t> lineage(pid_t Process) {
  std::vector<pid_t> Chain;
  while (Process > 0) {
    // The line is "PID (NAME) STATE PARENT ...".
    const std::string Line = readProcFile(Process, "stat");
    const auto [State, Rest] = StringRef(Line).rsplit(") ").second.split(' ');
    if (State.empty() || State == "Z")
      break;
    Chain.push_back(Process);
    if (!to_integer(Rest.split(' ').first, Process))
      break;
  }
  return Chain;
}

static std::vector<pid_t> startedBy(pid_t Process) {
  const std::string Variables = '\0' + readProcFile(Process, "environ");
  const StringRef List = StringRef(Variables)
                             .split('\0' + std::string(StartedByVariable) + "=")
                             .second.split('\0')
                             .first;
  std::vector<pid_t> Commands;
  for (const StringRef Number : split(List, ','))
    if (pid_t Starter = 0; to_integer(Number, Starter))
      Commands.push_back(Starter);
  return Commands;
}

std::vector<pid_t> ancestors() {
  std::vector<pid_t> Ancestors = lineage(getppid());
  append_range(Ancestors, startedBy(getpid()));
  return Ancestors;
}

static std::vector<pid_t> descendants(pid_t Child) {
  std::vector<pid_t> Processes;
  std::error_code Cause;
  for (sys::fs::directory_iterator Entry("/proc", Cause), End;
       !Cause && Entry != End; Entry.increment(Cause))
    if (pid_t Process = 0;
        to_integer(sys::path::filename(Entry->path()), Process) &&
        Process != getpid() &&
        (Process == Child || getsid(Process) == getsid(0)) &&
        (is_contained(lineage(Process), Child) ||
         is_contained(startedBy(Process), getpid())))
      Processes.push_back(Process);
  return Processes;
}

void stopDescendants(pid_t Child) {
  // Ctrl-C has already reached the descendants, and a second signal would stop
  // make from removing a half-written file. So each signal comes after a pause.
  const std::pair<std::chrono::milliseconds, int> Escalation[] = {
      {300ms, LastSignal}, {5s, SIGTERM}, {10s, SIGKILL}, {5s, SIGKILL}};
  for (const auto &[Pause, Signal] : Escalation) {
    const auto End = std::chrono::steady_clock::now() + Pause;
    std::vector<pid_t> Running;
    do {
      std::this_thread::sleep_for(20ms);
      Running = descendants(Child);
      if (Running.empty())
        return;
    } while (std::chrono::steady_clock::now() < End);
    for (const pid_t Process : Running)
      kill(Process, Signal);
  }
}

} // namespace warpheat
