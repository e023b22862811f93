#include "runtime/Drain.h"

#include "runtime/Backend.h"
#include "runtime/RawFile.h"

// Placement new, which <new> would declare.
inline void *operator new(size_t /*Size*/,
                          warpheat::runtime::ModuleCounts *Address) {
  return Address;
}

namespace warpheat::runtime {

/// Returns the milliseconds left until \p Deadline, but at least 100, since
/// even an idle GPU takes a moment to report that it is idle.
static uint64_t timeUntil(uint64_t Deadline) {
  constexpr uint64_t Minimum = 100;
  const uint64_t Time = os::milliseconds();
  return Deadline > Time + Minimum ? Deadline - Time : Minimum;
}

/// Waits until the tables can be read. If a kernel hangs and they must be read
/// while it runs, \p SideStream is set to the stream to use.
static const char *waitForCounts(const DrainRequest &Request,
                                 void *&SideStream) {
  if (Request.Cause == DrainRequest::Launch)
    return backend::waitFor(Request.Stream);
  if (Request.Cause == DrainRequest::Exit &&
      !backend::kernelsEndSoon(os::DefaultTimeout))
    return "a kernel is still running, ten seconds after the program ended";
  if (Request.Cause != DrainRequest::Signal)
    return backend::waitForKernels();
  // The first query returns even while another thread is blocked in a copy.
  if (backend::endsSoon(nullptr, timeUntil(Request.Deadline)) &&
      backend::kernelsEndSoon(timeUntil(Request.Deadline)))
    return backend::waitForKernels();
  SideStream =
      Request.Stream ? Request.Stream : backend::createNonBlockingStream();
  return SideStream ? nullptr : "a kernel is still running";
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

  const char *take(const DrainRequest &Request,
                   const abi::HostModule *Modules) {
    void *SideStream = nullptr;
    if (const char *Failure = waitForCounts(Request, SideStream))
      return Failure;
    void *Stream = SideStream ? SideStream : Request.Stream;
    // The process ends after a signal, but two contexts may share a module.
    const bool Zeroes = Request.Cause != DrainRequest::Signal ||
                        (Request.ByAddress && !SideStream);
    for (const abi::HostModule *Module = Modules; Module;
         Module = Module->Next) {
      if (!Storage.grow(sizeof(ModuleCounts)))
        return OutOfMemory;
      auto *Counts = new (end() - 1) ModuleCounts;
      if (const char *Failure =
              Counts->take(Module->Symbol, Stream, Request.ByAddress, Zeroes))
        return Failure;
    }
    if (SideStream)
      WARPHEAT_WARN("device counts were lost: a kernel is still running on GPU "
                    "%d; the counts of earlier launches are exact",
                    Request.Device);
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
  void *Stream = backend::createNonBlockingStream();
  for (const char *Manifest = nullptr; Stream && Modules;
       Modules = Modules->Next)
    backend::readPointer(Modules->Symbol, Manifest, Stream);
  backend::leaveDevice(Before);
  return Stream;
}

bool drain(const DrainRequest &Request, const abi::HostModule *Modules,
           const char *Pattern, uint64_t &Signature) {
  DeviceCounts All;
  const backend::ThreadState Before = backend::enterDevice(Request.Device);
  const char *Failure = All.take(Request, Modules);
  backend::leaveDevice(Before);
  if (Failure) {
    WARPHEAT_WARN("device counts were lost: cannot read GPU %d: %s; %s",
                  Request.Device, Failure,
                  Request.Cause == DrainRequest::Launch
                      ? "those of earlier launches are saved"
                      : "WARPHEAT_CONTINUOUS=1 saves them after each kernel");
    return false;
  }
  if (Request.Cause == DrainRequest::Discard)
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
