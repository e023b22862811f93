// A run that is killed cannot say that its counts were lost. So while there are
// counts to save, an empty file says it, to `merge`.

#include "runtime/OwnCounts.h"

#include "runtime/Kernels.h"
#include "runtime/LaunchesFile.h"
#include "runtime/LockedFile.h"
#include "runtime/Process.h"
#include "runtime/Support.h"

namespace warpheat::runtime {
namespace {

/// A device stays Used after a dump, since a graph may yet be launched by code
/// without hooks.
enum class Use : uint8_t { None, Used, Unsaved };

/// One source file's part of code that the program loaded as it ran.
struct LoadedModule {
  LoadedModule *Next;
  const void *Handle;
  abi::HostModule Module;
  int Device;
};

} // namespace

static abi::HostModule *Modules;
static LoadedModule *Loaded;
static const char *Pattern;
static bool HasAnything;
static bool IsForCover;
static bool Continuous;
static bool LastFailed;
static uint64_t Signature;

static Use Devices[MaxDevices];
static unsigned NumUnsaved;
/// The absolute path of that file; or null.
static char *Marker;
/// The process whose exit handler is waiting, or zero.
static unsigned WaitingProcess;
/// The device that prepareOwn has seen, or -1; and its stream, or null.
static int PreparedDevice = -1;
static void *PreparedStream;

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
  IsForCover = strstr(DefaultPattern, abi::FixedPatternEnd);
  Pattern = Chosen && *Chosen && !IsForCover ? Chosen : DefaultPattern;
  const char *Wanted = getenv("WARPHEAT_CONTINUOUS");
  Continuous = Wanted && *Wanted && strcmp(Wanted, "0") != 0;
}

bool hasPattern() { return Pattern; }
bool hasUnsaved() { return NumUnsaved != 0; }
bool isContinuous() { return Continuous; }

static void leaveMarker() {
  char Suffix[64];
  (void)snprintf(Suffix, sizeof(Suffix), ".%u-%zx%s", os::processId(),
                 reinterpret_cast<size_t>(&Marker) >> 12 & 0xffffff,
                 abi::UnsavedSuffix);
  FileName Name = {};
  if (!nameBeside(Pattern, 0, Suffix, Name))
    return;
  // If this fails, so will the drain, which says why.
  if (LockedFile File(Name); !File.lock()) {
    File.keep();
    Marker = os::absolutePath(Name.Path);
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

bool needsPreparing() {
  return IsForCover && __atomic_load_n(&PreparedDevice, __ATOMIC_RELAXED) < 0;
}

void prepareOwn(int Device, bool IsIdle) {
  if (!needsPreparing())
    return;
  PreparedStream = IsIdle ? prepareForSignal(Device, Modules) : nullptr;
  __atomic_store_n(&PreparedDevice, Device, __ATOMIC_RELAXED);
}

bool noteOwnLaunch(int Device) {
  if (!HasAnything || !Pattern || strcmp(Pattern, os::NullDevice) == 0)
    return false;
  setUse(Device, Continuous ? Use::Used : Use::Unsaved);
  if (WaitingProcess != 0)
    return false;
  WaitingProcess = os::processId();
  return true;
}

bool takeExitDuty() {
  if (WaitingProcess != os::processId())
    return false;
  WaitingProcess = 0;
  return true;
}

void addLoaded(const void *Handle, const void *Symbol, int Device) {
  for (const LoadedModule *Each = Loaded; Each && Each->Handle == Handle;
       Each = Each->Next)
    if (Each->Module.Symbol == Symbol)
      return;
  auto *Added = static_cast<LoadedModule *>(malloc(sizeof(LoadedModule)));
  if (!Added)
    return WARPHEAT_WARN("device counts will be lost: %s", OutOfMemory);
  *Added = {Loaded, Handle, {nullptr, Symbol}, Device};
  Loaded = Added;
  HasAnything = true;
}

/// Each by itself, so that its file's name does not depend on what else is
/// loaded at the time.
static bool drainLoaded(const LoadedModule &One, Occasion Now) {
  Now.ByAddress = true;
  return drain(Now, &One.Module, Pattern, Signature);
}

void removeLoaded(const void *Handle, bool Drains) {
  for (LoadedModule **Link = &Loaded; *Link;) {
    LoadedModule *Each = *Link;
    if (Each->Handle != Handle) {
      Link = &Each->Next;
      continue;
    }
    if (Drains && Devices[Each->Device] != Use::None &&
        WaitingProcess == os::processId())
      drainLoaded(*Each, {Occasion::Dump, Each->Device, nullptr});
    *Link = Each->Next;
    free(Each);
  }
}

bool drainOwn(const Occasion &Given) {
  Occasion Now = Given;
  if (Now.Device == PreparedDevice && Now.Cause == Occasion::Signal)
    Now.Stream = PreparedStream;
  if (Now.Device == PreparedDevice && Now.Cause == Occasion::DeviceReset)
    __atomic_store_n(&PreparedDevice, -1, __ATOMIC_RELAXED);
  if (Now.Cause == Occasion::DeviceReset)
    for (abi::Kernel *Next = nextKernel(); Next; Next = nextKernel(Next))
      forgetPreparation(*Next);
  if (Devices[Now.Device] == Use::None ||
      (Now.Cause != Occasion::Exit && WaitingProcess != os::processId()))
    return true;

  const bool Ends = Now.Cause <= Occasion::DeviceReset;
  // The launch that failed has said so.
  if (!(Continuous && Ends && LastFailed)) {
    LastFailed = false;
    for (const LoadedModule *Each = Loaded; Each; Each = Each->Next)
      LastFailed |= Each->Device == Now.Device && !drainLoaded(*Each, Now);
    LastFailed |= Modules && !drain(Now, Modules, Pattern, Signature);
  }
  if (Now.Cause == Occasion::Discard)
    forgetLaunchFacts();
  else if (Now.Cause != Occasion::Launch)
    saveLaunchFacts(Pattern, Signature);
  setUse(Now.Device, Ends ? Use::None : Use::Used);
  return !LastFailed;
}

} // namespace warpheat::runtime
