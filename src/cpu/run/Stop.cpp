// A program that the CPU device stops has counts that are still worth having.
// The host's are saved by exit handlers, whether gcov or LLVM keeps them, so a
// stop ends in exit(), as a program's own check of a CUDA error would. Those
// handlers may call the device, so a stop in a kernel first ends the launch.

#include "cpu/run/Stop.h"

#include "cpu/run/Block.h"
#include "support/Messages.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <unistd.h>

namespace warpheat::cpu {

/// An exit handler may wait for a thread that the stop has left waiting.
static constexpr std::chrono::seconds TimeToExit(10);

static std::atomic<bool> Stopping = false;
static void (*SaveCounts)() = nullptr;

void saveCountsOnStop(void (*Save)()) { SaveCounts = Save; }

bool isStopping() { return Stopping; }

static void limitTimeToExit() {
  std::thread([] {
    std::this_thread::sleep_for(TimeToExit);
    stopAtOnce("host counts may be lost: the program's exit handlers have not "
               "ended, " +
               llvm::Twine(TimeToExit.count()) +
               " seconds after the CPU device stopped it");
  }).detach();
}

void stop(const llvm::Twine &Message) {
  if (const Thread *Self = Block::running())
    Self->Owner->abandonToStop(Message.str());
  static thread_local bool IsExiting = false;
  // If an exit handler stops again, exit() goes on with the remaining ones.
  if (std::exchange(IsExiting, true))
    std::exit(EXIT_FAILURE);
  const bool IsFirst = !Stopping.exchange(true);
  if (IsFirst) {
    std::ignore = std::fflush(stdout);
    say("{0}", Message.str());
    limitTimeToExit();
  }
  if (SaveCounts)
    SaveCounts();
  if (IsFirst)
    std::exit(EXIT_FAILURE);
  for (;;)
    ::pause();
}

void stopForSignal(llvm::function_ref<void()> OnSaved) {
  Stopping = true;
  if (SaveCounts)
    SaveCounts();
  OnSaved();
  for (;;)
    ::pause();
}

void stopAtOnce(const llvm::Twine &Message) {
  say("{0}", Message.str());
  std::_Exit(EXIT_FAILURE);
}

} // namespace warpheat::cpu
