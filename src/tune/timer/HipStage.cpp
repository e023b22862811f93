// Rehearsals with HIP. HIP does not list a program's allocations, so this
// stands before the calls that make them. It also stands before the calls that
// change memory, to hold back other threads.

#include "abi/HipCalls.h"
#include "abi/HipInterpose.h"
#include "tune/timer/Gate.h"
#include "tune/timer/Rehearser.h"

#include <utility>

using namespace warpheat;

namespace {

class HipStage final : public HostCopyStage {
public:
  void noteAllocation(void *Start, Region::Writers WrittenBy) {
    const std::scoped_lock Held(Lock);
    Allocated[Start] = WrittenBy;
  }

  const char *pause(const abi::Rehearsal & /*Launch*/,
                    Patience Limit) override {
    int Device = 0;
    hipGetDevice(&Device);
    return gate().close(Limit, [Device] {
      return hipSetDevice(Device) == 0 && hipDeviceSynchronize() == 0;
    });
  }

  /// The program had no error to read, or it would not have got here.
  void resume() override {
    dropCopies();
    hipGetLastError();
    gate().open();
  }

  std::vector<Region> memory() override {
    const std::scoped_lock Held(Lock);
    std::vector<Region> All;
    std::erase_if(Allocated, [&](const auto &Each) {
      void *Start = nullptr;
      size_t Size = 0;
      if (hipMemGetAddressRange(&Start, &Size, Each.first) != 0 ||
          Start != Each.first)
        return true;
      All.push_back({reinterpret_cast<uint64_t>(Start), Size, Each.second});
      return false;
    });
    return All;
  }

  /// Variables are not listed, and a pointer in memory may lead to one.
  bool hidesMemory() override { return true; }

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
  /// Some may have been freed.
  std::map<void *, Region::Writers> Allocated;
};

/// Each of the calls below has up to eight arguments, all of which are integers
/// or pointers. So one type serves to pass them on.
using AnyCall = int(void *, void *, void *, void *, void *, void *, void *,
                    void *);

} // namespace

/// Never destroyed, since the program's destructors make calls too.
static HipStage &stage() {
  static auto *Only = new HipStage;
  return *Only;
}

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
extern "C" __attribute__((visibility("default"))) bool
warpheatRehearseHip(const abi::Rehearsal &Launch) {
  static auto *Rehearsals = new Rehearser(stage());
  return Rehearsals->noteLaunch(Launch);
}

/// Defines the call, to pass through the gate and do \p Afterwards.
#define STAND_BEFORE(Name, Afterwards)                                         \
  __attribute__((visibility("default"),                                        \
                 no_sanitize("address", "function"))) int                      \
  before_##Name(void *A, void *B, void *C, void *D, void *E, void *F, void *G, \
                void *H) asm(#Name);                                           \
  int before_##Name(void *A, void *B, void *C, void *D, void *E, void *F,      \
                    void *G, void *H) {                                        \
    static void *Known;                                                        \
    const ThroughGate Passing;                                                 \
    const int Result = reinterpret_cast<AnyCall *>(                            \
        abi::nextInHip(#Name, Known))(A, B, C, D, E, F, G, H);                 \
    Afterwards;                                                                \
    return Result;                                                             \
  }
#define ALLOCATES(Name, WrittenBy)                                             \
  STAND_BEFORE(Name, if (Result == 0) stage().noteAllocation(                  \
                         *static_cast<void **>(A), Region::WrittenBy))
#define CHANGES_MEMORY(Name) STAND_BEFORE(Name, )

ALLOCATES(hipExtMallocWithFlags, HostThreads)
ALLOCATES(hipHostAlloc, HostThreads)
ALLOCATES(hipHostMalloc, HostThreads)
ALLOCATES(hipMalloc, OnlyKernels)
ALLOCATES(hipMallocAsync, OnlyKernels)
ALLOCATES(hipMallocFromPoolAsync, OnlyKernels)
ALLOCATES(hipMallocHost, HostThreads)
ALLOCATES(hipMallocManaged, HostThreads)
ALLOCATES(hipMallocPitch, OnlyKernels)
STAND_BEFORE(hipIpcGetMemHandle,
             stage().noteAllocation(B, Region::OtherProcesses))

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
  STAND_BEFORE(Name,                                                           \
               if (Result == 0 || !(Begins)) gate().noteCapture(A, Begins))

CAPTURES(hipStreamBeginCapture, true)
CAPTURES(hipStreamBeginCapture_spt, true)
CAPTURES(hipStreamBeginCaptureToGraph, true)
CAPTURES(hipStreamEndCapture, false)
CAPTURES(hipStreamEndCapture_spt, false)
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)
