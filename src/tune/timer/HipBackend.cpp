// Rehearsals with HIP. HIP does not list a program's allocations, so this file
// intercepts the calls that allocate. It also intercepts the calls that change
// memory, to hold back other threads.

#include "abi/HipCalls.h"
#include "abi/HipInterpose.h"
#include "tune/timer/Gate.h"
#include "tune/timer/Rehearser.h"

#include <utility>

using namespace warpheat;

namespace {

class HipBackend final : public HostCopyBackend {
public:
  void noteAllocation(void *Start, Region::Writers WrittenBy) {
    const std::scoped_lock Held(Lock);
    Allocated[Start] = WrittenBy;
  }

  const char *pause(const abi::Rehearsal & /*Launch*/, Seconds Limit) override {
    int Device = 0;
    hipGetDevice(&Device);
    return gate().close(Limit, [Device] {
      return hipSetDevice(Device) == 0 && hipDeviceSynchronize() == 0;
    });
  }

  /// Clearing the last error is safe: a program with an unread error does not
  /// start a rehearsal.
  void resume() override {
    dropCopies();
    hipGetLastError();
    gate().open();
  }

  std::vector<Region> memory() override {
    const std::scoped_lock Held(Lock);
    std::vector<Region> Regions;
    std::erase_if(Allocated, [&](const auto &Allocation) {
      void *Start = nullptr;
      size_t Size = 0;
      if (hipMemGetAddressRange(&Start, &Size, Allocation.first) != 0 ||
          Start != Allocation.first)
        return true;
      Regions.push_back(
          {reinterpret_cast<uint64_t>(Start), Size, Allocation.second});
      return false;
    });
    return Regions;
  }

  /// Variables are not listed, and a pointer in memory may lead to one.
  bool hasUnlistedMemory() override { return true; }

  std::optional<uint64_t> finish() override {
    return hipDeviceSynchronize() == 0 ? std::optional(0) : std::nullopt;
  }

  // NOLINTBEGIN(performance-no-int-to-ptr)
  bool read(char *To, const Region &From) override {
    return copy(To, reinterpret_cast<void *>(From.Start), From.Size);
  }
  bool write(const Region &To, const char *From) override {
    return copy(reinterpret_cast<void *>(To.Start), From, To.Size);
  }
  // NOLINTEND(performance-no-int-to-ptr)

private:
  static bool copy(void *To, const void *From, size_t Size) {
    constexpr int AnyDirection = 4;
    return hipMemcpyAsync(To, From, Size, AnyDirection, nullptr) == 0 &&
           hipStreamSynchronize(nullptr) == 0;
  }

  std::mutex Lock;
  /// The program's allocations. Some may have been freed.
  std::map<void *, Region::Writers> Allocated;
};

/// Each of the calls below has up to eight arguments, all of which are integers
/// or pointers. So one type serves to pass them on.
using AnyCall = int(void *, void *, void *, void *, void *, void *, void *,
                    void *);

} // namespace

/// Never destroyed, since the program's destructors make calls too.
static HipBackend &backend() {
  static auto *Instance = new HipBackend;
  return *Instance;
}

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
extern "C" __attribute__((visibility("default"))) bool
warpheatRehearseHip(const abi::Rehearsal &Launch) {
  static auto *Rehearsals = new Rehearser(backend());
  return Rehearsals->noteLaunch(Launch);
}

/// Defines the API call \p Name, which enters the gate, calls HIP, and then
/// runs \p Afterwards.
#define INTERCEPT(Name, Afterwards)                                            \
  __attribute__((visibility("default"),                                        \
                 no_sanitize("address", "function"))) int                      \
  before_##Name(void *A, void *B, void *C, void *D, void *E, void *F, void *G, \
                void *H) asm(#Name);                                           \
  int before_##Name(void *A, void *B, void *C, void *D, void *E, void *F,      \
                    void *G, void *H) {                                        \
    static void *Real;                                                         \
    const InsideGate Inside;                                                   \
    const int Result = reinterpret_cast<AnyCall *>(                            \
        abi::nextInHip(#Name, Real))(A, B, C, D, E, F, G, H);                  \
    Afterwards;                                                                \
    return Result;                                                             \
  }
#define ALLOCATES(Name, WrittenBy)                                             \
  INTERCEPT(Name, if (Result == 0) backend().noteAllocation(                   \
                      *static_cast<void **>(A), Region::WrittenBy))
#define CHANGES_MEMORY(Name) INTERCEPT(Name, )

ALLOCATES(hipExtMallocWithFlags, HostThreads)
ALLOCATES(hipHostAlloc, HostThreads)
ALLOCATES(hipHostMalloc, HostThreads)
ALLOCATES(hipMalloc, OnlyKernels)
ALLOCATES(hipMallocAsync, OnlyKernels)
ALLOCATES(hipMallocFromPoolAsync, OnlyKernels)
ALLOCATES(hipMallocHost, HostThreads)
ALLOCATES(hipMallocManaged, HostThreads)
ALLOCATES(hipMallocPitch, OnlyKernels)
INTERCEPT(hipIpcGetMemHandle,
          backend().noteAllocation(B, Region::OtherProcesses))

CHANGES_MEMORY(hipFree)
CHANGES_MEMORY(hipFreeAsync)
CHANGES_MEMORY(hipGraphLaunch)
CHANGES_MEMORY(hipHostFree)
CHANGES_MEMORY(hipMemcpy)
CHANGES_MEMORY(hipMemcpy2D)
CHANGES_MEMORY(hipMemcpy2DAsync)
CHANGES_MEMORY(hipMemcpy3D)
CHANGES_MEMORY(hipMemcpy3DAsync)
CHANGES_MEMORY(hipMemcpyAsync)
CHANGES_MEMORY(hipMemcpyDtoD)
CHANGES_MEMORY(hipMemcpyDtoDAsync)
CHANGES_MEMORY(hipMemcpyDtoH)
CHANGES_MEMORY(hipMemcpyDtoHAsync)
CHANGES_MEMORY(hipMemcpyHtoD)
CHANGES_MEMORY(hipMemcpyHtoDAsync)
CHANGES_MEMORY(hipMemcpyPeer)
CHANGES_MEMORY(hipMemcpyPeerAsync)
CHANGES_MEMORY(hipMemcpyWithStream)
CHANGES_MEMORY(hipMemset)
CHANGES_MEMORY(hipMemset2D)
CHANGES_MEMORY(hipMemset2DAsync)
CHANGES_MEMORY(hipMemsetAsync)
CHANGES_MEMORY(hipMemsetD32)
CHANGES_MEMORY(hipMemsetD32Async)
CHANGES_MEMORY(hipMemsetD8)
CHANGES_MEMORY(hipMemsetD8Async)

#define CAPTURES(Name, Begins)                                                 \
  INTERCEPT(Name, if (Result == 0 || !(Begins)) gate().noteCapture(A, Begins))

CAPTURES(hipStreamBeginCapture, true)
CAPTURES(hipStreamBeginCapture_spt, true)
CAPTURES(hipStreamBeginCaptureToGraph, true)
CAPTURES(hipStreamEndCapture, false)
CAPTURES(hipStreamEndCapture_spt, false)
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)
