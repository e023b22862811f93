#include "runtime/Drain.h"

#include "runtime/Backend.h"
#include "runtime/RawFile.h"

// Placement new, which <new> would declare.
inline void *operator new(size_t /*Size*/,
                          warpheat::runtime::ModuleCounts *Place) {
  return Place;
}

namespace warpheat::runtime {

/// Even an idle GPU takes a moment to say so.
static uint64_t timeUntil(uint64_t Deadline) {
  constexpr uint64_t Least = 100;
  const uint64_t Time = os::milliseconds();
  return Deadline > Time + Least ? Deadline - Time : Least;
}

/// Waits until the tables can be read. If that must be done beside a kernel
/// that hangs, it sets \p Beside to the stream for it.
static const char *waitForCounts(const Occasion &Now, void *&Beside) {
  if (Now.Cause == Occasion::Launch)
    return backend::waitFor(Now.Stream);
  if (Now.Cause == Occasion::Exit &&
      !backend::kernelsEndSoon(os::UsualPatience))
    return "a kernel is still running, ten seconds after the program ended";
  if (Now.Cause != Occasion::Signal)
    return backend::waitForKernels();
  // The first question is answered even while another thread waits in a copy.
  if (backend::endsSoon(nullptr, timeUntil(Now.Deadline)) &&
      backend::kernelsEndSoon(timeUntil(Now.Deadline)))
    return backend::waitForKernels();
  Beside = Now.Stream ? Now.Stream : backend::makeStreamBeside();
  return Beside ? nullptr : "a kernel is still running";
}

namespace {

/// The counts of all modules that are instrumented for the current device.
class DeviceCounts {
public:
  DeviceCounts() = default;
  DeviceCounts(const DeviceCounts &) = delete;
  DeviceCounts &operator=(const DeviceCounts &) = delete;
  ~DeviceCounts() {
    for (ModuleCounts &Counts : *this)
      Counts.~ModuleCounts();
  }

  const char *take(const Occasion &Now, const abi::HostModule *Modules) {
    void *Beside = nullptr;
    if (const char *Failure = waitForCounts(Now, Beside))
      return Failure;
    void *Stream = Beside ? Beside : Now.Stream;
    // The process ends after a signal, but two contexts may share a module.
    const bool Zeroes =
        Now.Cause != Occasion::Signal || (Now.ByAddress && !Beside);
    for (const abi::HostModule *Module = Modules; Module;
         Module = Module->Next) {
      if (!Storage.grow(sizeof(ModuleCounts)))
        return OutOfMemory;
      auto *Counts = new (end() - 1) ModuleCounts;
      if (const char *Failure =
              Counts->take(Module->Symbol, Stream, Now.ByAddress, Zeroes))
        return Failure;
    }
    if (Beside)
      WARPHEAT_WARN("device counts were lost: a kernel is still running on GPU "
                    "%d, so only those of the launches before it are exact",
                    Now.Device);
    return nullptr;
  }

  uint64_t signature() const {
    uint64_t Signature = 0;
    if (os::findHostSignature(Signature))
      return Signature;
    for (const ModuleCounts &Counts : *this)
      if (!Counts.empty())
        Signature += Counts.blankImage().LayoutHash;
    return Signature;
  }

  ModuleCounts *begin() const { return Storage.at<ModuleCounts>(); }
  ModuleCounts *end() const { return Storage.at<ModuleCounts>(Storage.size()); }

private:
  Buffer Storage;
};

} // namespace

static bool isFor(const ModuleCounts &Counts, const char *Target) {
  return !Counts.empty() && strcmp(Counts.target(), Target) == 0;
}

static bool save(const DeviceCounts &All, const char *Target,
                 const char *Pattern) {
  FileName Name = {};
  if (!expandPattern(Pattern, Target, All.signature(), Name)) {
    WARPHEAT_WARN("device counts were lost: the file name is too long: %s",
                  Pattern);
    return false;
  }
  RawFile File(Name);
  const char *Failure = File.open();
  for (const ModuleCounts &Counts : All)
    if (!Failure && isFor(Counts, Target))
      Failure = File.add(Counts);
  if (!Failure)
    Failure = File.save();
  if (Failure)
    WARPHEAT_WARN("device counts were lost: cannot write %s: %s", Name.Path,
                  Failure);
  return !Failure;
}

void *prepareForSignal(int Device, const abi::HostModule *Modules) {
  const backend::ThreadState Before = backend::enterDevice(Device);
  void *Stream = backend::makeStreamBeside();
  for (const char *Manifest = nullptr; Stream && Modules;
       Modules = Modules->Next)
    backend::readPointer(Modules->Symbol, Manifest, Stream);
  backend::leaveDevice(Before);
  return Stream;
}

bool drain(const Occasion &Now, const abi::HostModule *Modules,
           const char *Pattern, uint64_t &Signature) {
  DeviceCounts All;
  const backend::ThreadState Before = backend::enterDevice(Now.Device);
  const char *Failure = All.take(Now, Modules);
  backend::leaveDevice(Before);
  if (Failure) {
    WARPHEAT_WARN("device counts were lost: cannot read GPU %d: %s; %s",
                  Now.Device, Failure,
                  Now.Cause == Occasion::Launch
                      ? "those of earlier launches are saved"
                      : "WARPHEAT_CONTINUOUS=1 saves them after each kernel");
    return false;
  }
  if (Now.Cause == Occasion::Discard)
    return true;
  Signature = All.signature();
  bool Saved = true;
  // One GPU may run modules of several targets, such as sm_90 and sm_90a.
  for (const ModuleCounts &Counts : All) {
    if (Counts.empty())
      continue;
    const ModuleCounts *First = All.begin();
    while (!isFor(*First, Counts.target()))
      ++First;
    if (First == &Counts)
      Saved &= save(All, Counts.target(), Pattern);
  }
  return Saved;
}

} // namespace warpheat::runtime
