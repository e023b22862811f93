// A library that is preloaded into a timed OpenMP program, where CUPTI cannot
// see its kernels. It times each launch on the host's clock, so the time
// includes the copies that the region's own map clauses ask for.

#include "tune/timer/Gate.h"
#include "tune/timer/OpenMpBackend.h"
#include "tune/timer/Totals.h"

#include <chrono>
#include <mutex>
#include <unistd.h>
#include <utility>

using namespace warpheat;

namespace {

struct Timer {
  std::mutex Lock;
  std::map<const void *, std::string> Names;
  Totals Times;
  /// The process that Times belongs to. A forked child inherits its parent's
  /// times, and must not report them.
  pid_t Owner = 0;
};

} // namespace

/// Never destroyed, since destructors may launch kernels.
static Timer &timer() {
  static auto *Instance = new Timer;
  return *Instance;
}

__attribute__((destructor)) static void save() {
  const std::scoped_lock Held(timer().Lock);
  if (timer().Owner == getpid())
    saveForTuner(timer().Times);
}

__attribute__((visibility("default"))) void
__tgt_register_lib(const abi::openmp::Descriptor *Library) {
  inOmpTarget<decltype(__tgt_register_lib)>(__func__)(Library);
  noteLibrary(*Library);
  const std::scoped_lock Held(timer().Lock);
  for (const auto *Entry = Library->FirstEntry; Entry != Library->EndOfEntries;
       ++Entry)
    if (Entry->Address && Entry->Size == 0)
      timer().Names[Entry->Address] = Entry->Name;
}

__attribute__((visibility("default"))) int
__tgt_target_kernel(void *Location, int64_t Device, int32_t Teams,
                    int32_t Threads, const void *Handle,
                    abi::openmp::KernelArguments *Arguments) {
  static auto *Real = inOmpTarget<decltype(__tgt_target_kernel)>(__func__);
  const InsideGate Inside;
  noteLaunch(*Arguments);
  const auto Start = std::chrono::steady_clock::now();
  const int Result = Real(Location, Device, Teams, Threads, Handle, Arguments);
  const std::chrono::nanoseconds Elapsed =
      std::chrono::steady_clock::now() - Start;
  if (Result != 0)
    return Result;
  Timer &State = timer();
  const std::scoped_lock Held(State.Lock);
  if (std::exchange(State.Owner, getpid()) != getpid())
    State.Times.clear();
  State.Times[State.Names[Handle]][{}].add(Elapsed.count());
  return 0;
}
