// A library that is preloaded into a timed OpenMP program, where CUPTI cannot
// see its kernels. It times each launch on the host's clock, so with the copies
// that the region's own map clauses ask for.

#include "tune/timer/Gate.h"
#include "tune/timer/OpenMpStage.h"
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
  /// A forked child has its parent's times.
  pid_t Owner = 0;
};

} // namespace

/// Never destroyed, since destructors may launch.
static Timer &timer() {
  static auto *Only = new Timer;
  return *Only;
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
__tgt_target_kernel(void *Place, int64_t Device, int32_t Teams, int32_t Threads,
                    const void *Handle, abi::openmp::KernelArguments *Given) {
  static auto *Real = inOmpTarget<decltype(__tgt_target_kernel)>(__func__);
  const ThroughGate Passing;
  noteLaunch(*Given);
  const auto Start = std::chrono::steady_clock::now();
  const int Result = Real(Place, Device, Teams, Threads, Handle, Given);
  const std::chrono::nanoseconds Took =
      std::chrono::steady_clock::now() - Start;
  if (Result != 0)
    return Result;
  Timer &Own = timer();
  const std::scoped_lock Held(Own.Lock);
  if (std::exchange(Own.Owner, getpid()) != getpid())
    Own.Times.clear();
  Own.Times[Own.Names[Handle]][{}].add(Took.count());
  return 0;
}
