// Decides when to drain: at exit, before a reset or an unload, when the program
// asks, and after each launch if it may crash. Only devices that ran a kernel
// are drained, so that the runtime never initializes one.

#include "runtime/Hooks.h"

#include "runtime/Backend.h"
#include "runtime/Kernels.h"
#include "runtime/OwnCounts.h"
#include "runtime/Process.h"
#include "runtime/Support.h"

using namespace warpheat;
using namespace warpheat::runtime;

static Process *Shared;
static Peer Self;

namespace {

/// The program finds errno as it left it.
class Locked {
public:
  Locked() = default;
  Locked(const Locked &) = delete;
  Locked &operator=(const Locked &) = delete;
  ~Locked() {
    if (!Interrupts)
      Shared->Lock.unlock();
    errno = SavedErrno;
  }

  const int SavedErrno = errno;
  /// This thread had the lock already: a signal's handler has called exit.
  const bool Interrupts = !Shared->Lock.lock();
};

} // namespace

static bool isTracked(int Device) { return Device >= 0 && Device < MaxDevices; }

static void setNoted(int Device, bool Noted) {
  __atomic_store_n(&Shared->Noted[Device], Noted, __ATOMIC_RELAXED);
}

/// A reset that no hook saw shows as a new context.
static bool checkContext(int Device) {
  const uint64_t Earlier = Shared->Contexts[Device];
  Shared->Contexts[Device] = 0;
  if (Earlier == 0 || backend::keepsContext(Device, Earlier))
    return true;
  WARPHEAT_WARN("device counts were lost: GPU %d was reset by code that "
                "warpheat did not compile; compile it so, or set "
                "WARPHEAT_CONTINUOUS=1",
                Device);
  return false;
}

static bool drainAll(const Occasion &Now) {
  bool Whole = checkContext(Now.Device);
  for (Peer *Each = Shared->Peers; Each; Each = Each->Next)
    Whole &= Each->Drain(Now);
  setNoted(Now.Device, false);
  return Whole;
}

static void drainAtExit() {
  const os::Ending Can = os::endingNow();
  if (Can == os::Ending::None) {
    if (hasUnsaved())
      WARPHEAT_WARN("device counts were lost: a DLL cannot read them once the "
                    "process is ending; compile the program's own HIP code "
                    "through warpheat too, or call warpheat_dump_counts()");
    return;
  }
  const Locked Held;
  if (Held.Interrupts || !takeExitDuty())
    return;
  for (int Device = 0; Device < MaxDevices; ++Device) {
    const Occasion Now = {Occasion::Exit, Device, nullptr};
    if (Can == os::Ending::All) {
      drainAll(Now);
      continue;
    }
    checkContext(Device);
    drainOwn(Now);
    setNoted(Device, false);
  }
}

/// The driver shuts down from an exit handler that it installs on first use.
/// Handlers run last in, first out, so ours is installed after a launch and not
/// from a constructor. It also runs when this library is unloaded.
static void noteLaunch(int Device) {
  if (noteOwnLaunch(Device) && atexit(drainAtExit) != 0)
    WARPHEAT_WARN("device counts will be lost: cannot add an exit handler");
}

static void leaveProcess() {
  if (os::endingNow() == os::Ending::None)
    return;
  const Locked Held;
  Peer **Link = &Shared->Peers;
  while (*Link != &Self)
    Link = &(*Link)->Next;
  *Link = Self.Next;
}

/// Another library's constructor may call a hook of this one, through a
/// template, before this one's have run.
static void join() {
  if (Shared)
    return;
  Shared = &joinProcess();
  const Locked Held;
  if (atexit(leaveProcess) == 0) {
    Self = {Shared->Peers, noteLaunch, drainOwn};
    Shared->Peers = &Self;
  }
}

void __warpheat_register_v3(abi::HostModule *Module,
                            const abi::RegisteredKernel *Kernels,
                            uint32_t NumKernels, const char *DefaultPattern) {
  join();
  const Locked Held;
  // A constructor before this one may have launched a kernel.
  for (int Device = 0; Device < MaxDevices; ++Device)
    setNoted(Device, false);
  addOwn(Module, NumKernels != 0, DefaultPattern);
  for (uint32_t I = 0; I < NumKernels; ++I)
    if (Kernels[I].Stub)
      addKernel(openDescriptor(Kernels[I]));
}

void __warpheat_before_launch() {
  join();
  if (needsPreparing()) {
    const Locked Held;
    if (const int Device = backend::currentDevice(); isTracked(Device))
      prepareOwn(Device, /*IsIdle=*/!Shared->Noted[Device]);
  }
  if (isContinuous())
    Shared->Launching.lock();
  else
    Shared->Launching.lockShared();
}

void runtime::noteStarted(void *Stream) {
  const int Device = backend::deviceOf(Stream);
  if (!isTracked(Device) ||
      __atomic_load_n(&Shared->Noted[Device], __ATOMIC_RELAXED))
    return;
  const Locked Held;
  for (Peer *Each = Shared->Peers; Each; Each = Each->Next)
    Each->NoteLaunch(Device);
  if (!isContinuous()) {
    setNoted(Device, true);
    if (Shared->Contexts[Device] == 0)
      Shared->Contexts[Device] = backend::currentContext();
  } else if (!backend::isCapturing(Stream) &&
             backend::endsSoon(Stream, os::UsualPatience)) {
    drainAll({Occasion::Launch, Device, Stream});
  }
}

void runtime::endLaunch() { Shared->Launching.unlock(); }

void runtime::noteLoaded(const void *Handle, const void *Symbol) {
  join();
  const Locked Held;
  const int Device = backend::currentDevice();
  if (!isTracked(Device))
    return;
  addLoaded(Handle, Symbol, Device);
  // It may be launched by a call that has no hook.
  noteLaunch(Device);
}

void runtime::beforeUnload(const void *Handle) {
  join();
  const Locked Held;
  removeLoaded(Handle, /*Drains=*/!Held.Interrupts);
}

void __warpheat_before_reset() {
  join();
  const Locked Held;
  if (const int Device = backend::currentDevice();
      isTracked(Device) && !Held.Interrupts)
    drainAll({Occasion::DeviceReset, Device, nullptr});
}

static int drainEveryDevice(Occasion::Kind Cause) {
  if (!Shared)
    return -1;
  Shared->Launching.lock();
  bool Whole = hasPattern();
  {
    const Locked Held;
    for (int Device = 0; Device < MaxDevices; ++Device)
      Whole &= drainAll({Cause, Device, nullptr});
  }
  Shared->Launching.unlock();
  return Whole ? 0 : -1;
}

int __warpheat_collect_device_data() {
  return drainEveryDevice(Occasion::Dump);
}

// NOLINTBEGIN(misc-use-internal-linkage): include/warpheat.h calls these.
extern "C" __attribute__((visibility("default"))) int __warpheat_dump() {
  return drainEveryDevice(Occasion::Dump);
}

extern "C" __attribute__((visibility("default"))) int __warpheat_reset() {
  return drainEveryDevice(Occasion::Discard);
}
// NOLINTEND(misc-use-internal-linkage)
