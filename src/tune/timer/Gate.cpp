#include "tune/timer/Gate.h"

#include "tune/timer/ThreadNames.h"

#include <filesystem>
#include <fstream>
#include <future>
#include <pthread.h>
#include <sys/syscall.h>
#include <thread>
#include <unistd.h>

namespace warpheat {

/// How many nested API calls this thread is in. A thread that rehearses counts
/// as being in a call, so that its own calls pass the closed gate.
static thread_local unsigned Depth;

Gate &gate() {
  static auto *Instance = new Gate;
  return *Instance;
}

void Gate::enter() {
  if (Depth++ != 0)
    return;
  std::unique_lock Held(Lock);
  Changed.wait(Held, [&] { return !IsClosed; });
  ++NumInside;
}

void Gate::leave() {
  // The timer may have been loaded in the middle of this call.
  if (Depth == 0)
    return;
  if (--Depth != 0)
    return;
  const std::scoped_lock Held(Lock);
  --NumInside;
  Changed.notify_all();
}

void Gate::noteCapture(const void *Stream, bool Begins) {
  const std::scoped_lock Held(Lock);
  if (Begins)
    Capturing.insert(Stream);
  else
    Capturing.extract(Stream);
}

bool Gate::isCapturing() {
  const std::scoped_lock Held(Lock);
  return !Capturing.empty();
}

const char *Gate::close(Seconds Limit,
                        const std::function<bool()> &WaitForGpu) {
  constexpr const char *Busy =
      "the GPU was busy with work that may be waiting for this launch";
  ++Depth;
  {
    std::unique_lock Held(Lock);
    IsClosed = true;
    if (!Changed.wait_for(Held, Limit, [&] { return NumInside == 0; }))
      return Busy;
    if (!Capturing.empty())
      return "another stream was being captured";
  }
  std::packaged_task<bool()> Wait([WaitForGpu] {
    pthread_setname_np(pthread_self(), DriverThreadName);
    ++Depth;
    return WaitForGpu();
  });
  std::future<bool> Idle = Wait.get_future();
  std::thread(std::move(Wait)).detach();
  if (Idle.wait_for(Limit) != std::future_status::ready)
    return Busy;
  return Idle.get() ? nullptr : "an earlier kernel had failed";
}

void Gate::open() {
  --Depth;
  const std::scoped_lock Held(Lock);
  IsClosed = false;
  Changed.notify_all();
}

OutsideGate::OutsideGate() {
  for (; Depth != 0; ++NumCalls)
    gate().leave();
}

OutsideGate::~OutsideGate() {
  while (Depth != NumCalls)
    gate().enter();
}

/// Returns true for the name of a driver's thread. CUDA renames two of its
/// threads.
static bool isDriverThread(const std::string &Name) {
  return Name == DriverThreadName || Name == "cuda-EvtHandlr" ||
         Name.starts_with("cuda0000");
}

bool hasOtherThreads() {
  std::error_code Failure;
  for (const auto &Thread :
       std::filesystem::directory_iterator("/proc/self/task", Failure)) {
    // A thread that has no name has just ended.
    std::string Name;
    if (Thread.path().filename() != std::to_string(syscall(SYS_gettid)) &&
        std::getline(std::ifstream(Thread.path() / "comm"), Name) &&
        !isDriverThread(Name))
      return true;
  }
  return static_cast<bool>(Failure);
}

} // namespace warpheat
