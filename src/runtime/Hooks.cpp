// Decides when to drain: at exit, before a reset or an unload, when the program
// asks, and after each launch if it may crash. Only devices that ran a kernel
// are drained, so that the runtime never initializes one.

#include "runtime/Hooks.h"

#include "runtime/Backend.h"
#include "runtime/Kernels.h"
#include "runtime/LocalCounts.h"
#include "runtime/Process.h"
#include "runtime/Support.h"

using namespace warpheat;
using namespace warpheat::runtime;

static Process *Shared;
static Peer Self;

namespace {

/// Holds the process's lock, and restores errno when it is released.
class Locked {
public:
  Locked() = default;
  Locked(const Locked &) = delete;
  Locked &operator=(const Locked &) = delete;
  ~Locked() {
    if (!WasHeld)
      Shared->Lock.unlock();
    errno = SavedErrno;
  }

  const int SavedErrno = errno;
  /// True if this thread had the lock already, because a signal handler has
  /// called exit.
  const bool WasHeld = !Shared->Lock.lock();
};

} // namespace

static bool isTracked(int Device) { return Device >= 0 && Device < MaxDevices; }

static void setNoted(int Device, bool Noted) {
  __atomic_store_n(&Shared->Noted[Device], Noted, __ATOMIC_RELAXED);
}

/// Warns and returns false if the device has a new context, which reveals a
/// reset that no hook saw.
static bool checkContext(int Device) {
  const uint64_t Earlier = Shared->Contexts[Device];
  Shared->Contexts[Device] = 0;
  if (Earlier == 0 || backend::keepsContext(Device, Earlier))
    return true;
  WARPHEAT_WARN(
      "device counts were lost: GPU %d was reset by code that "
      "warpheat did not compile; compile that code through warpheat, or set "
      "WARPHEAT_CONTINUOUS=1",
      Device);
  return false;
}

static bool drainAll(const DrainRequest &Request) {
  bool AllSaved = checkContext(Request.Device);
  for (Peer *Runtime = Shared->Peers; Runtime; Runtime = Runtime->Next)
    AllSaved &= Runtime->Drain(Request);
  setNoted(Request.Device, false);
  return AllSaved;
}

static void drainAtExit() {
  const os::ExitScope Scope = os::exitScope();
  if (Scope == os::ExitScope::None) {
    if (hasUnsaved())
      WARPHEAT_WARN("device counts were lost: a DLL cannot read them once the "
                    "process is ending; compile the program's own HIP code "
                    "through warpheat too, or call warpheat_dump_counts()");
    return;
  }
  const Locked Held;
  if (Held.WasHeld || !claimExitDrain())
    return;
  for (int Device = 0; Device < MaxDevices; ++Device) {
    const DrainRequest Request = {DrainRequest::Exit, Device, nullptr};
    if (Scope == os::ExitScope::All) {
      drainAll(Request);
      continue;
    }
    checkContext(Device);
    drainLocal(Request);
    setNoted(Device, false);
  }
}

/// The driver shuts down from an exit handler that it installs on first use.
/// Handlers run last in, first out, so ours is installed after a launch and not
/// from a constructor. It also runs when this library is unloaded.
static void noteLaunch(int Device) {
  if (noteLocalLaunch(Device) && atexit(drainAtExit) != 0)
    WARPHEAT_WARN("device counts will be lost: cannot add an exit handler");
}

static void leaveProcess() {
  if (os::exitScope() == os::ExitScope::None)
    return;
  const Locked Held;
  Peer **Link = &Shared->Peers;
  while (*Link != &Self)
    Link = &(*Link)->Next;
  *Link = Self.Next;
}

/// Registers this runtime with the others in the process. Hooks call this too,
/// since another library's constructor may reach them through a template before
/// this library's constructors have run.
static void join() {
  if (Shared)
    return;
  Shared = &joinProcess();
  const Locked Held;
  if (atexit(leaveProcess) == 0) {
    Self = {Shared->Peers, noteLaunch, drainLocal};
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
  addLocalModule(Module, NumKernels != 0, DefaultPattern);
  for (uint32_t I = 0; I < NumKernels; ++I)
    if (Kernels[I].Stub)
      addKernel(openDescriptor(Kernels[I]));
}

void __warpheat_before_launch() {
  join();
  if (needsPreparing()) {
    const Locked Held;
    if (const int Device = backend::currentDevice(); isTracked(Device))
      prepareLocalModules(Device, /*IsIdle=*/!Shared->Noted[Device]);
  }
  if (isContinuous())
    Shared->Launching.lock();
  else
    Shared->Launching.lockShared();
}

/// Returns false if the stream's work does not end soon. Outside enterDevice,
/// asking about one stream would invalidate the capture of another.
static bool waitForLaunch(int Device, void *Stream) {
  const backend::ThreadState Before = backend::enterDevice(Device);
  const bool Ended = backend::endsSoon(Stream, os::DefaultTimeout);
  backend::leaveDevice(Before);
  return Ended;
}

void runtime::noteStarted(void *Stream) {
  const int Device = backend::deviceOf(Stream);
  if (!isTracked(Device) ||
      __atomic_load_n(&Shared->Noted[Device], __ATOMIC_RELAXED))
    return;
  const Locked Held;
  for (Peer *Runtime = Shared->Peers; Runtime; Runtime = Runtime->Next)
    Runtime->NoteLaunch(Device);
  if (!isContinuous()) {
    setNoted(Device, true);
    if (Shared->Contexts[Device] == 0)
      Shared->Contexts[Device] = backend::currentContext();
  } else if (!backend::isCapturing(Stream) && waitForLaunch(Device, Stream)) {
    drainAll({DrainRequest::Launch, Device, Stream});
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
  // The module's kernels may be launched by a call that has no hook.
  noteLaunch(Device);
}

void runtime::beforeUnload(const void *Handle) {
  join();
  const Locked Held;
  removeLoaded(Handle, /*Drains=*/!Held.WasHeld);
}

void __warpheat_before_reset() {
  join();
  const Locked Held;
  if (const int Device = backend::currentDevice();
      isTracked(Device) && !Held.WasHeld)
    drainAll({DrainRequest::DeviceReset, Device, nullptr});
}

static int drainEveryDevice(DrainRequest::Kind Cause) {
  if (!Shared)
    return -1;
  Shared->Launching.lock();
  bool AllSaved = hasPattern();
  {
    const Locked Held;
    for (int Device = 0; Device < MaxDevices; ++Device)
      AllSaved &= drainAll({Cause, Device, nullptr});
  }
  Shared->Launching.unlock();
  return AllSaved ? 0 : -1;
}

int __warpheat_collect_device_data() {
  return drainEveryDevice(DrainRequest::Dump);
}

// NOLINTBEGIN(misc-use-internal-linkage): include/warpheat.h calls these.
extern "C" __attribute__((visibility("default"))) int __warpheat_dump() {
  return drainEveryDevice(DrainRequest::Dump);
}

extern "C" __attribute__((visibility("default"))) int __warpheat_reset() {
  return drainEveryDevice(DrainRequest::Discard);
}
// NOLINTEND(misc-use-internal-linkage)
