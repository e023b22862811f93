// A library that CUDA loads into the timed program, which it finds through
// CUDA_INJECTION64_PATH. It adds up each kernel's time from CUPTI, and at exit
// writes the totals. When asked to, it also holds rehearsals.

#include "tune/TimerProtocol.h"
#include "tune/timer/Comparer.h"
#include "tune/timer/Snapshot.h"
#include "tune/timer/Totals.h"

#include <cupti.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <unistd.h>
#include <utility>

using namespace warpheat;

namespace {

/// What CUPTI has reported.
struct Activity {
  std::mutex Lock;
  Totals ByKernel;
  Total SinceReplay;
  /// By GPU: where memory has been allocated. Some may have been freed.
  std::map<int, std::set<uint64_t>> Allocated;
  pid_t Process = getpid();
};

} // namespace

/// Never destroyed, since CUPTI's thread outlives static objects.
static Activity &activity() {
  static auto *All = new Activity;
  return *All;
}

static void CUPTIAPI lendBuffer(uint8_t **Buffer, size_t *Size,
                                size_t *MaxRecords) {
  *Size = 4 << 20;
  *Buffer = static_cast<uint8_t *>(std::malloc(*Size));
  *MaxRecords = 0;
}

static void add(const CUpti_ActivityKernel8 &Kernel) {
  if (Kernel.end <= Kernel.start)
    return;
  Total &Sum =
      activity()
          .ByKernel[Kernel.name][{Kernel.gridX, Kernel.gridY, Kernel.gridZ,
                                  Kernel.blockX, Kernel.blockY, Kernel.blockZ}];
  Sum.add(Kernel.end - Kernel.start);
  activity().SinceReplay.add(Kernel.end - Kernel.start);
}

/// Host memory is left out, since the host's threads go on writing it.
static void add(const CUpti_ActivityMemory3 &Memory) {
  if (Memory.memoryKind == CUPTI_ACTIVITY_MEMORY_KIND_DEVICE ||
      Memory.memoryKind == CUPTI_ACTIVITY_MEMORY_KIND_MANAGED ||
      Memory.memoryKind == CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC ||
      Memory.memoryKind == CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC)
    activity().Allocated[static_cast<int>(Memory.deviceId)].insert(
        uint64_t{Memory.address});
}

static void CUPTIAPI takeBuffer(CUcontext /*Context*/, uint32_t /*Stream*/,
                                uint8_t *Buffer, size_t /*Size*/,
                                size_t Filled) {
  const std::scoped_lock Guard(activity().Lock);
  CUpti_Activity *Record = nullptr;
  // Later versions of the records only add to their ends.
  while (cuptiActivityGetNextRecord(Buffer, Filled, &Record) == CUPTI_SUCCESS) {
    if (Record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
      add(*reinterpret_cast<CUpti_ActivityKernel8 *>(Record));
    else if (Record->kind == CUPTI_ACTIVITY_KIND_MEMORY2)
      add(*reinterpret_cast<CUpti_ActivityMemory3 *>(Record));
  }
  std::free(Buffer);
}

/// Brings the activity up to date, and keeps it so.
[[nodiscard]] static std::unique_lock<std::mutex> catchUp() {
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  return std::unique_lock(activity().Lock);
}

namespace {

class GpuStage final : public Stage {
public:
  void whileSaved(const std::function<void()> &Replays) override {
    if (!waitForGpu())
      return;
    // The driver is not called under the lock, since it may call back.
    const int Gpu = currentGpu();
    {
      const auto Held = catchUp();
      Live[Gpu].merge(activity().Allocated[Gpu]);
      activity().SinceReplay = {};
    }
    const Snapshot Memory(Live[Gpu]);
    Saved = &Memory;
    if (Memory.isTaken())
      Replays();
    Saved = nullptr;
  }

  uint64_t replay(const std::function<bool()> &Start) override {
    if (!Start() || !waitForGpu() || !Saved->restore())
      return 0;
    const auto Held = catchUp();
    // Any other kernel is another thread's, and has spoiled the time.
    const Total Ran = std::exchange(activity().SinceReplay, {});
    return Ran.Launches == 1 ? Ran.Nanoseconds : 0;
  }

  std::optional<uint64_t>
  checksumAfter(const std::function<bool()> &Start) override {
    const std::optional<uint64_t> Sum =
        Start() && waitForGpu() ? Saved->checksum() : std::nullopt;
    return Saved->restore() ? Sum : std::nullopt;
  }

  double seconds() override {
    return std::chrono::duration<double>(
               std::chrono::system_clock::now().time_since_epoch())
        .count();
  }

private:
  std::map<int, std::set<uint64_t>> Live;
  const Snapshot *Saved = nullptr;
};

struct Rehearsals {
  explicit Rehearsals(double Deadline) : Results(Gpu, Deadline) {}

  std::mutex Lock;
  GpuStage Gpu;
  Rehearser Results;
  const bool Compares = std::getenv(CompareVariable) != nullptr;
  Comparer Comparisons{Gpu};
};

} // namespace

/// Null unless they were asked for.
static Rehearsals *Asked;

static void writeTotals() {
  if (activity().Process != getpid())
    return;
  if (Asked) {
    const std::scoped_lock Guard(Asked->Lock);
    saveForTuner(RehearsedSuffix, Asked->Results.report());
    if (Asked->Compares)
      saveForTuner(ComparedSuffix, Asked->Comparisons.report());
  }
  const auto Held = catchUp();
  saveForTuner(activity().ByKernel);
}

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage): CUDA
// and the runtime look for these names.
extern "C" __attribute__((visibility("default"))) void
warpheatRehearse(const warpheat::abi::Rehearsal &Launch) {
  const std::scoped_lock Guard(Asked->Lock);
  if (Asked->Compares)
    Asked->Comparisons.noteLaunch(Launch);
  else
    Asked->Results.noteLaunch(Launch);
}

extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  activity();
  if (const char *Deadline = std::getenv(warpheat::abi::RehearseVariable))
    Asked = new Rehearsals(std::strtod(Deadline, nullptr));
  CUptiResult Result = cuptiActivityRegisterCallbacks(lendBuffer, takeBuffer);
  if (Result == CUPTI_SUCCESS)
    Result = cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  if (Result == CUPTI_SUCCESS && Asked)
    Result = cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMORY2);
  if (Result == CUPTI_SUCCESS)
    return std::atexit(writeTotals) == 0 ? 1 : 0;
  const char *Cause = "";
  cuptiGetResultString(Result, &Cause);
  (void)std::fprintf(stderr, "warpheat: CUPTI cannot time kernels: %s\n",
                     Cause);
  return 0;
}
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)
