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

/// Lists the Warpheat processes above a process, as in "12,34". Unlike the
/// chain of parents, it survives the death of a shell in between.
static constexpr char StartedByVariable[] = "WARPHEAT_STARTED_BY";

static std::atomic<unsigned> NumSignals = 0;
static std::atomic<int> LastSignal = 0;

/// A handler ends at `exec`, where SIG_IGN would be inherited.
static void handle(int Signal, void (*Handler)(int)) {
  struct sigaction Action = {};
  sigaction(Signal, nullptr, &Action);
  // `nohup` means what it says. But a script ignores SIGINT for every job that
  // it starts in the background, and may still send it.
  if (Action.sa_handler == SIG_IGN && Signal != SIGINT)
    return;
  Action.sa_handler = Handler;
  // Without SA_RESTART, the signal also ends a wait.
  Action.sa_flags = 0;
  sigaction(Signal, &Action, nullptr);
}

void deferSignals() {
  for (const int Signal :
       {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGXCPU})
    handle(Signal, [](int Received) {
      LastSignal = Received;
      ++NumSignals;
    });
  for (const int Signal : {SIGPIPE, SIGXFSZ})
    handle(Signal, [](int) {});
  const char *Above = getenv(StartedByVariable);
  setenv(StartedByVariable,
         formatv("{0},{1}", Above ? Above : "", getpid()).str().c_str(),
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
    if (pid_t Above = 0; to_integer(Number, Above))
      Commands.push_back(Above);
  return Commands;
}

std::vector<pid_t> ancestors() {
  std::vector<pid_t> Above = lineage(getppid());
  append_range(Above, startedBy(getpid()));
  return Above;
}

static std::vector<pid_t> descendants(pid_t Child) {
  std::vector<pid_t> Found;
  std::error_code Cause;
  for (sys::fs::directory_iterator Entry("/proc", Cause), End;
       !Cause && Entry != End; Entry.increment(Cause))
    if (pid_t Process = 0;
        to_integer(sys::path::filename(Entry->path()), Process) &&
        Process != getpid() &&
        (Process == Child || getsid(Process) == getsid(0)) &&
        (is_contained(lineage(Process), Child) ||
         is_contained(startedBy(Process), getpid())))
      Found.push_back(Process);
  return Found;
}

void stopDescendants(pid_t Child) {
  // Ctrl-C has reached them already, and a second signal would stop make from
  // removing a file that is half written. So each signal comes after a pause.
  const std::pair<std::chrono::milliseconds, int> Steps[] = {
      {300ms, LastSignal}, {5s, SIGTERM}, {10s, SIGKILL}, {5s, SIGKILL}};
  for (const auto &[Pause, Signal] : Steps) {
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
