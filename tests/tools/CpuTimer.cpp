// A timer library that runs real rehearsals on the CPU device, with made-up
// times: 1 ms for a generic kernel, 0.1 ms for the candidate that was
// miscompiled on purpose or that FASTEST names, 0.5 ms for "any-size", and 0.9
// ms for any other. Inputs/tune-on-cpu loads it.

#include "tune/timer/Gate.h"
#include "tune/timer/Rehearser.h"
#include "tune/timer/Totals.h"

#include <cstdlib>
#include <cstring>
#include <dlfcn.h>

using namespace warpheat;

static std::string_view getEnvOrEmpty(const char *Name) {
  const char *Value = std::getenv(Name);
  return Value ? Value : "";
}

template <typename Function>
static Function *findInCpuDevice(const char *Name) {
  void *Library =
      dlopen(std::getenv("CPU_DEVICE_LIBRARY"), RTLD_LAZY | RTLD_NOLOAD);
  return reinterpret_cast<Function *>(dlsym(Library, Name));
}

namespace {

class CpuBackend final : public HostCopyBackend {
public:
  const char *pause(const abi::Rehearsal & /*Launch*/, Seconds Limit) override {
    return gate().close(Limit, [] { return true; });
  }
  void resume() override {
    dropCopies();
    gate().open();
  }
  /// The CPU device has threads of its own, so the test decides this.
  bool isOnlyThread() override { return getEnvOrEmpty("HAS_THREADS").empty(); }

  std::vector<Region> memory() override {
    using Visitor = void(void *, char *, size_t, bool);
    std::vector<Region> Regions;
    reinterpret_cast<void (*)(Visitor *, void *)>(
        findInCpuDevice<void *(const char *)>("__warpheat_cpu_driver")(
            "warpheatVisitAllocations"))(
        [](void *Context, char *Start, size_t Size, bool IsOnDevice) {
          static_cast<std::vector<Region> *>(Context)->push_back(
              {reinterpret_cast<uint64_t>(Start), Size,
               IsOnDevice ? Region::OnlyKernels : Region::HostThreads});
        },
        &Regions);
    return Regions;
  }
  bool hasUnlistedMemory() override { return false; }
  bool listsVariables() override { return true; }

  std::optional<uint64_t> finish() override {
    if (findInCpuDevice<int()>("cudaDeviceSynchronize")() != 0)
      return std::nullopt;
    if (!Running)
      return 1000000;
    if (Running->Name == getEnvOrEmpty("WARPHEAT_DEBUG_MISCOMPILE") ||
        Running->Name == getEnvOrEmpty("FASTEST"))
      return 100000;
    return Running->Name == std::string_view("any-size") ? 500000 : 900000;
  }
  bool hasClock() override { return true; }

  const abi::Variant *Running = nullptr;

  // NOLINTBEGIN(performance-no-int-to-ptr)
  bool read(char *To, const Region &From) override {
    return std::memcpy(To, reinterpret_cast<void *>(From.Start), From.Size);
  }
  bool write(const Region &To, const char *From) override {
    return std::memcpy(reinterpret_cast<void *>(To.Start), From, To.Size);
  }
  // NOLINTEND(performance-no-int-to-ptr)
};

/// Wraps a rehearsal, so that the stage learns which variant is running.
struct WrappedRehearsal : abi::Rehearsal {
  const abi::Rehearsal &Real;
};

struct Timer {
  CpuBackend Cpu;
  Rehearser Rehearsals{Cpu};

  ~Timer() { saveForTuner(RehearsedSuffix, Rehearsals.report()); }
};

} // namespace

static Timer &timer() {
  static Timer Instance;
  return Instance;
}

static bool rehearse(const abi::Rehearsal &Launch) {
  return timer().Rehearsals.noteLaunch(WrappedRehearsal{
      {Launch.Of, Launch.Arguments, Launch.Where,
       [](const abi::Rehearsal &Self, abi::Variant &Tried) {
         const abi::Rehearsal &Real =
             static_cast<const WrappedRehearsal &>(Self).Real;
         return Real.Takes(Real, Tried);
       },
       [](const abi::Rehearsal &Self, const abi::Variant *Tried) {
         const abi::Rehearsal &Real =
             static_cast<const WrappedRehearsal &>(Self).Real;
         timer().Cpu.Running = Tried;
         return Real.Start(Real, Tried);
       },
       Launch.Ready, Launch.FindVariable, Launch.CountRegisters},
      Launch});
}

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
extern "C" __attribute__((visibility("default"))) bool
warpheatRehearseCuda(const abi::Rehearsal &Launch) {
  return rehearse(Launch);
}

extern "C" __attribute__((visibility("default"))) bool
warpheatRehearseHip(const abi::Rehearsal &Launch) {
  return rehearse(Launch);
}
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)
