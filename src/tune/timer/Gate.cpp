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

/// How many calls this thread is in. One that rehearses counts as in a call, so
/// that its own calls pass.
static thread_local unsigned Depth;

Gate &gate() {
  static auto *Only = new Gate;
  return *Only;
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

const char *Gate::close(Patience Limit,
                        const std::function<bool()> &WaitForGpu) {
  constexpr const char *Busy =
      "the GPU was busy with work that may wait for it";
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

/// CUDA renames two of its threads.
static bool isDrivers(const std::string &Name) {
  return Name == DriverThreadName || Name == "cuda-EvtHandlr" ||
         Name.starts_with("cuda0000");
}

bool hasOtherThreads() {
  std::error_code Failure;
  for (const auto &Thread :
       std::filesystem::directory_iterator("/proc/self/task", Failure)) {
    // One that has no name has just ended.
    std::string Name;
    if (Thread.path().filename() != std::to_string(syscall(SYS_gettid)) &&
        std::getline(std::ifstream(Thread.path() / "comm"), Name) &&
        !isDrivers(Name))
      return true;
  }
  return static_cast<bool>(Failure);
}

} // namespace warpheat
