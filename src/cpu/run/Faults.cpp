#include "cpu/run/Faults.h"

#include "cpu/run/Block.h"

#include <csignal>
#include <mutex>

namespace warpheat::cpu {

static struct sigaction Previous[NSIG];

static void onFault(int Signal, siginfo_t *Info, void *Context) {
  if (const Thread *Self = Block::running())
    Self->Owner->abandon(Signal == SIGILL ? Fault::Trap
                                          : Fault::IllegalAddress);
  const struct sigaction &Host = Previous[Signal];
  if ((Host.sa_flags & SA_SIGINFO) != 0)
    return Host.sa_sigaction(Signal, Info, Context);
  sigaction(Signal, &Host, nullptr);
  // A real fault recurs when the handler returns, but a sent signal does not.
  if (Info->si_code <= 0)
    std::ignore = std::raise(Signal);
}

void catchFaults() {
  static std::once_flag Once;
  std::call_once(Once, [] {
    struct sigaction Action = {};
    Action.sa_sigaction = onFault;
    // The handler never returns to a kernel, so it must block no signal.
    Action.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK;
    for (const int Signal : {SIGSEGV, SIGBUS, SIGILL})
      sigaction(Signal, &Action, &Previous[Signal]);
  });
}

} // namespace warpheat::cpu
