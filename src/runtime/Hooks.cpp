// Decides when to drain: at exit and before a reset, and only on devices that
// ran a kernel, so that the runtime never initializes one.
//
// The driver shuts down from an exit handler that it installs on first use.
// Handlers run last in, first out, so ours is installed after a launch and not
// from a constructor.

#include "abi/HostHooks.h"
#include "runtime/Backend.h"
#include "runtime/Drain.h"
#include "runtime/Kernels.h"
#include "runtime/LaunchesFile.h"
#include "runtime/Support.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

using namespace warpheat;
using namespace warpheat::runtime;

static constexpr int MaxDevices = 1024;

static pthread_mutex_t Lock = PTHREAD_MUTEX_INITIALIZER;
static abi::HostModule *Modules;
static const char *Pattern;
/// Devices with counts to drain. Written under the lock, read without it.
static bool Launched[MaxDevices];
/// The process whose exit handler is waiting, or zero.
static pid_t WaitingProcess;

static void drainIfLaunched(int Device) {
  if (__atomic_exchange_n(&Launched[Device], false, __ATOMIC_RELAXED) &&
      Pattern && strcmp(Pattern, "/dev/null") != 0)
    saveLaunchFacts(Pattern, Modules ? drain(Device, Modules, Pattern) : 0);
}

static void drainAtExit() {
  // A forked child inherits this handler, but not the devices.
  if (WaitingProcess != getpid())
    return;
  pthread_mutex_lock(&Lock);
  WaitingProcess = 0;
  for (int Device = 0; Device < MaxDevices; ++Device)
    drainIfLaunched(Device);
  pthread_mutex_unlock(&Lock);
}

static bool isTracked(int Device) { return Device >= 0 && Device < MaxDevices; }

static void choosePattern(const char *Default) {
  if (Pattern || !Default)
    return;
  const char *Chosen = getenv("LLVM_PROFILE_FILE");
  Pattern = Chosen && *Chosen ? Chosen : Default;
}

void __warpheat_register(abi::HostModule *Module) {
  pthread_mutex_lock(&Lock);
  choosePattern(Module->DefaultPattern);
  Module->Next = Modules;
  Modules = Module;
  pthread_mutex_unlock(&Lock);
}

void __warpheat_register_kernels(abi::Kernel *Kernels, uint32_t Count,
                                 const char *DefaultPattern) {
  pthread_mutex_lock(&Lock);
  choosePattern(DefaultPattern);
  for (uint32_t I = 0; I < Count; ++I)
    addKernel(Kernels[I]);
  pthread_mutex_unlock(&Lock);
}

void __warpheat_after_launch(int Result) {
  const int Device = Result == 0 ? backend::currentDevice() : -1;
  if (!isTracked(Device) ||
      __atomic_load_n(&Launched[Device], __ATOMIC_RELAXED))
    return;
  pthread_mutex_lock(&Lock);
  __atomic_store_n(&Launched[Device], true, __ATOMIC_RELAXED);
  if (WaitingProcess == 0) {
    WaitingProcess = getpid();
    if (atexit(drainAtExit) != 0)
      WARPHEAT_WARN("device counts will be lost: cannot add an exit handler");
  }
  pthread_mutex_unlock(&Lock);
}

void __warpheat_before_reset() {
  const int SavedErrno = errno;
  for (abi::Kernel *Next = nextKernel(); Next; Next = nextKernel(Next))
    forgetPreparation(*Next);
  pthread_mutex_lock(&Lock);
  if (WaitingProcess == getpid()) {
    const int Device = backend::currentDevice();
    if (isTracked(Device))
      drainIfLaunched(Device);
  }
  pthread_mutex_unlock(&Lock);
  errno = SavedErrno;
}
