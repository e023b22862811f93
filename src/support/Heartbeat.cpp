#include "support/Heartbeat.h"

#include "support/Messages.h"

#include <condition_variable>
#include <csignal>

namespace warpheat {

static void printPeriodically(const std::stop_token &Stop,
                              const std::string &Activity,
                              std::chrono::milliseconds Interval) {
  // Signals are blocked here, since Ctrl-C must interrupt the thread that waits
  // for a command.
  sigset_t All;
  sigfillset(&All);
  pthread_sigmask(SIG_BLOCK, &All, nullptr);
  std::mutex Unused;
  std::unique_lock Lock(Unused);
  std::condition_variable_any Sleep;
  for (auto Elapsed = Interval; !Sleep.wait_for(
           Lock, Stop, Interval, [&] { return Stop.stop_requested(); });
       Elapsed += Interval)
    say("      still {0}, after {1} s", Activity,
        Elapsed / std::chrono::seconds(1));
}

Heartbeat::Heartbeat(std::string Activity, std::chrono::milliseconds Interval)
    : Printer(printPeriodically, std::move(Activity), Interval) {}

} // namespace warpheat
