// Holds real rehearsals on the CPU device, with made-up times: 1 ms for a
// generic kernel, 0.1 ms for the candidate that was miscompiled on purpose or
// that FASTEST names, 0.5 ms for "any-size", and 0.9 ms for any other.
// Inputs/tune-on-cpu loads it.

#include "tune/timer/Gate.h"
#include "tune/timer/Rehearser.h"
#include "tune/timer/Totals.h"

#include <cstdlib>
#include <cstring>
#include <dlfcn.h>

using namespace warpheat;

static std::string_view variable(const char *Name) {
  const char *Value = std::getenv(Name);
  return Value ? Value : "";
}

template <typename Function> static Function *inCpuDevice(const char *Name) {
  void *Library =
      dlopen(std::getenv("CPU_DEVICE_LIBRARY"), RTLD_LAZY | RTLD_NOLOAD);
  return reinterpret_cast<Function *>(dlsym(Library, Name));
}

namespace {

class CpuStage final : public HostCopyStage {
public:
  const char *pause(const abi::Rehearsal & /*Launch*/,
                    Patience Limit) override {
    return gate().close(Limit, [] { return true; });
  }
  void resume() override {
    dropCopies();
    gate().open();
  }
  /// The CPU device has threads of its own, so the test says.
  bool isAlone() override { return variable("HAS_THREADS").empty(); }

  std::vector<Region> memory() override {
    using Visitor = void(void *, char *, size_t, bool);
    std::vector<Region> All;
    reinterpret_cast<void (*)(Visitor *, void *)>(
        inCpuDevice<void *(const char *)>("__warpheat_cpu_driver")(
            "warpheatVisitAllocations"))(
        [](void *Into, char *Start, size_t Size, bool IsOnDevice) {
          static_cast<std::vector<Region> *>(Into)->push_back(
              {reinterpret_cast<uint64_t>(Start), Size,
               IsOnDevice ? Region::OnlyKernels : Region::HostThreads});
        },
        &All);
    return All;
  }
  bool hidesMemory() override { return false; }
  bool listsVariables() override { return true; }

  std::optional<uint64_t> finish() override {
    if (inCpuDevice<int()>("cudaDeviceSynchronize")() != 0)
      return std::nullopt;
    if (!Running)
      return 1000000;
    if (Running->Name == variable("WARPHEAT_DEBUG_MISCOMPILE") ||
        Running->Name == variable("FASTEST"))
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

struct Watched : abi::Rehearsal {
  const abi::Rehearsal &Real;
};

struct Timer {
  CpuStage Cpu;
  Rehearser Rehearsals{Cpu};

  ~Timer() { saveForTuner(RehearsedSuffix, Rehearsals.report()); }
};

} // namespace

static Timer &timer() {
  static Timer Only;
  return Only;
}

static bool rehearse(const abi::Rehearsal &Launch) {
  return timer().Rehearsals.noteLaunch(Watched{
      {Launch.Of, Launch.Arguments, Launch.Where,
       [](const abi::Rehearsal &Self, abi::Variant &Tried) {
         const abi::Rehearsal &Real = static_cast<const Watched &>(Self).Real;
         return Real.Takes(Real, Tried);
       },
       [](const abi::Rehearsal &Self, const abi::Variant *Tried) {
         const abi::Rehearsal &Real = static_cast<const Watched &>(Self).Real;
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
