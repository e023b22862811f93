// A run that is killed cannot report that its counts were lost. So an empty
// file exists while there are unsaved counts, and `merge` reports any that is
// left.

#include "runtime/LocalCounts.h"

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
/// The absolute path of the file that marks unsaved counts, or null.
static char *UnsavedFile;
/// The process whose exit handler has yet to run, or zero.
static unsigned WaitingProcess;
/// The device that prepareLocalModules has seen, or -1, and its stream, or
/// null.
static int PreparedDevice = -1;
static void *PreparedStream;

void addLocalModule(abi::HostModule *Module, bool HasKernels,
                    const char *DefaultPattern) {
  HasAnything |= Module || HasKernels;
  if (Module) {
    Module->Next = Modules;
    Modules = Module;
  }
  if (Pattern || !DefaultPattern)
    return;
  const char *UserPattern = getenv("LLVM_PROFILE_FILE");
  IsForCover = strstr(DefaultPattern, abi::FixedPatternEnd);
  Pattern =
      UserPattern && *UserPattern && !IsForCover ? UserPattern : DefaultPattern;
  const char *Setting = getenv("WARPHEAT_CONTINUOUS");
  Continuous = Setting && *Setting && strcmp(Setting, "0") != 0;
}

bool hasPattern() { return Pattern; }
bool hasUnsaved() { return NumUnsaved != 0; }
bool isContinuous() { return Continuous; }

static void createUnsavedFile() {
  char Suffix[64];
  (void)snprintf(Suffix, sizeof(Suffix), ".%u-%zx%s", os::processId(),
                 reinterpret_cast<size_t>(&UnsavedFile) >> 12 & 0xffffff,
                 abi::UnsavedSuffix);
  FileName Name = {};
  if (!nameBeside(Pattern, 0, Suffix, Name))
    return;
  // If this fails, so will the drain, which reports the reason.
  if (LockedFile File(Name); !File.lock()) {
    File.keep();
    UnsavedFile = os::absolutePath(Name.Path);
  }
}

static void setUse(int Device, Use NewUse) {
  NumUnsaved += (NewUse == Use::Unsaved ? 1 : 0);
  NumUnsaved -= (Devices[Device] == Use::Unsaved ? 1 : 0);
  Devices[Device] = NewUse;
  if (NumUnsaved != 0 && !UnsavedFile)
    createUnsavedFile();
  if (NumUnsaved == 0 && UnsavedFile) {
    (void)remove(UnsavedFile);
    free(UnsavedFile);
    UnsavedFile = nullptr;
  }
}

bool needsPreparing() {
  return IsForCover && __atomic_load_n(&PreparedDevice, __ATOMIC_RELAXED) < 0;
}

void prepareLocalModules(int Device, bool IsIdle) {
  if (!needsPreparing())
    return;
  PreparedStream = IsIdle ? prepareForSignal(Device, Modules) : nullptr;
  __atomic_store_n(&PreparedDevice, Device, __ATOMIC_RELAXED);
}

bool noteLocalLaunch(int Device) {
  if (!HasAnything || !Pattern || strcmp(Pattern, os::NullDevice) == 0)
    return false;
  setUse(Device, Continuous ? Use::Used : Use::Unsaved);
  if (WaitingProcess != 0)
    return false;
  WaitingProcess = os::processId();
  return true;
}

bool claimExitDrain() {
  if (WaitingProcess != os::processId())
    return false;
  WaitingProcess = 0;
  return true;
}

void addLoaded(const void *Handle, const void *Symbol, int Device) {
  for (const LoadedModule *Entry = Loaded; Entry && Entry->Handle == Handle;
       Entry = Entry->Next)
    if (Entry->Module.Symbol == Symbol)
      return;
  auto *Added = static_cast<LoadedModule *>(malloc(sizeof(LoadedModule)));
  if (!Added)
    return WARPHEAT_WARN("device counts will be lost: %s", OutOfMemory);
  *Added = {Loaded, Handle, {nullptr, Symbol}, Device};
  Loaded = Added;
  HasAnything = true;
}

/// Drains one module by itself, so that its file's name does not depend on what
/// else is loaded at the time.
static bool drainLoaded(const LoadedModule &Entry, DrainRequest Request) {
  Request.ByAddress = true;
  return drain(Request, &Entry.Module, Pattern, Signature);
}

void removeLoaded(const void *Handle, bool Drains) {
  for (LoadedModule **Link = &Loaded; *Link;) {
    LoadedModule *Entry = *Link;
    if (Entry->Handle != Handle) {
      Link = &Entry->Next;
      continue;
    }
    if (Drains && Devices[Entry->Device] != Use::None &&
        WaitingProcess == os::processId())
      drainLoaded(*Entry, {DrainRequest::Dump, Entry->Device, nullptr});
    *Link = Entry->Next;
    free(Entry);
  }
}

bool drainLocal(const DrainRequest &Original) {
  DrainRequest Request = Original;
  if (Request.Device == PreparedDevice && Request.Cause == DrainRequest::Signal)
    Request.Stream = PreparedStream;
  if (Request.Device == PreparedDevice &&
      Request.Cause == DrainRequest::DeviceReset)
    __atomic_store_n(&PreparedDevice, -1, __ATOMIC_RELAXED);
  if (Request.Cause == DrainRequest::DeviceReset)
    for (abi::Kernel *Next = nextKernel(); Next; Next = nextKernel(Next))
      forgetPreparation(*Next);
  if (Devices[Request.Device] == Use::None ||
      (Request.Cause != DrainRequest::Exit &&
       WaitingProcess != os::processId()))
    return true;

  const bool Ends = Request.Cause <= DrainRequest::DeviceReset;
  // In continuous mode, a failure was already reported after the launch.
  if (!(Continuous && Ends && LastFailed)) {
    LastFailed = false;
    for (const LoadedModule *Entry = Loaded; Entry; Entry = Entry->Next)
      LastFailed |=
          Entry->Device == Request.Device && !drainLoaded(*Entry, Request);
    LastFailed |= Modules && !drain(Request, Modules, Pattern, Signature);
  }
  if (Request.Cause == DrainRequest::Discard)
    forgetLaunchFacts();
  else if (Request.Cause != DrainRequest::Launch)
    saveLaunchFacts(Pattern, Signature);
  setUse(Request.Device, Ends ? Use::None : Use::Used);
  return !LastFailed;
}

} // namespace warpheat::runtime
