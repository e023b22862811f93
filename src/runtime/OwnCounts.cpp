// A run that is killed cannot say that its counts were lost. So while there are
// counts to save, an empty file says it, to `merge`.

#include "runtime/OwnCounts.h"

#include "runtime/Kernels.h"
#include "runtime/LaunchesFile.h"
#include "runtime/LockedFile.h"
#include "runtime/Process.h"
#include "runtime/Support.h"

#include <unistd.h>

namespace warpheat::runtime {
namespace {

/// A device stays Used after a dump, since a graph may yet be launched by code
/// without hooks.
enum class Use : uint8_t { None, Used, Unsaved };

} // namespace

static abi::HostModule *Modules;
static const char *Pattern;
static bool HasAnything;
static bool Continuous;
static bool LastFailed;
static uint64_t Signature;

static Use Devices[MaxDevices];
static unsigned NumUnsaved;
/// The absolute path of that file; or null.
static char *Marker;
/// The process whose exit handler is waiting, or zero.
static pid_t WaitingProcess;

void addOwn(abi::HostModule *Module, bool HasKernels,
            const char *DefaultPattern) {
  HasAnything |= Module || HasKernels;
  if (Module) {
    Module->Next = Modules;
    Modules = Module;
  }
  if (Pattern || !DefaultPattern)
    return;
  const char *Chosen = getenv("LLVM_PROFILE_FILE");
  Pattern = Chosen && *Chosen ? Chosen : DefaultPattern;
  const char *Wanted = getenv("WARPHEAT_CONTINUOUS");
  Continuous = Wanted && *Wanted && strcmp(Wanted, "0") != 0;
}

bool hasPattern() { return Pattern; }
bool isContinuous() { return Continuous; }

static void leaveMarker() {
  char Suffix[64];
  (void)snprintf(Suffix, sizeof(Suffix), ".%d-%zx%s", getpid(),
                 reinterpret_cast<size_t>(&Marker) >> 12 & 0xffffff,
                 abi::UnsavedSuffix);
  FileName Name = {};
  if (!nameBeside(Pattern, 0, Suffix, Name))
    return;
  // If this fails, so will the drain, which says why.
  if (LockedFile File(Name); !File.lock()) {
    File.keep();
    Marker = realpath(Name.Path, nullptr);
  }
}

static void setUse(int Device, Use Now) {
  NumUnsaved += (Now == Use::Unsaved ? 1 : 0);
  NumUnsaved -= (Devices[Device] == Use::Unsaved ? 1 : 0);
  Devices[Device] = Now;
  if (NumUnsaved != 0 && !Marker)
    leaveMarker();
  if (NumUnsaved == 0 && Marker) {
    (void)remove(Marker);
    free(Marker);
    Marker = nullptr;
  }
}

bool noteOwnLaunch(int Device) {
  if (!HasAnything || !Pattern || strcmp(Pattern, "/dev/null") == 0)
    return false;
  setUse(Device, Continuous ? Use::Used : Use::Unsaved);
  if (WaitingProcess != 0)
    return false;
  WaitingProcess = getpid();
  return true;
}

bool takeExitDuty() {
  if (WaitingProcess != getpid())
    return false;
  WaitingProcess = 0;
  return true;
}

bool drainOwn(const Occasion &Now) {
  if (Now.Cause == Occasion::DeviceReset)
    for (abi::Kernel *Next = nextKernel(); Next; Next = nextKernel(Next))
      forgetPreparation(*Next);
  if (Devices[Now.Device] == Use::None ||
      (Now.Cause != Occasion::Exit && WaitingProcess != getpid()))
    return true;

  const bool Ends = Now.Cause <= Occasion::DeviceReset;
  // The launch that failed has said so.
  if (Modules && !(Continuous && Ends && LastFailed))
    LastFailed = !drain(Now, Modules, Pattern, Signature);
  if (Now.Cause == Occasion::Discard)
    forgetLaunchFacts();
  else if (Now.Cause != Occasion::Launch)
    saveLaunchFacts(Pattern, Signature);
  setUse(Now.Device, Ends ? Use::None : Use::Used);
  return !LastFailed;
}

} // namespace warpheat::runtime
