#include "support/Heartbeat.h"

#include "support/Messages.h"

#include <condition_variable>
#include <csignal>

namespace warpheat {

static void speak(const std::stop_token &Stop, const std::string &Step,
                  std::chrono::milliseconds Interval) {
  // Ctrl-C must interrupt the thread that waits for a command.
  sigset_t All;
  sigfillset(&All);
  pthread_sigmask(SIG_BLOCK, &All, nullptr);
  std::mutex Unused;
  std::unique_lock Held(Unused);
  std::condition_variable_any Sleep;
  for (auto Elapsed = Interval; !Sleep.wait_for(
           Held, Stop, Interval, [&] { return Stop.stop_requested(); });
       Elapsed += Interval)
    say("      still {0}, after {1} s", Step,
        Elapsed / std::chrono::seconds(1));
}

Heartbeat::Heartbeat(std::string Step, std::chrono::milliseconds Interval)
    : Speaker(speak, std::move(Step), Interval) {}

} // namespace warpheat
