// A replay must leave no trace. Three rules ensure that.
//
// A launch is not replayed if it can write to memory that cannot be saved.
//
// The first replay is the generic kernel's, and so is just what the program
// asked for. If that turns out to have done something that cannot be undone, it
// stays, as the program's own launch. That happens if it prints, or if it
// changes memory that another thread or process could be writing at the same
// moment, or memory that there was no room to save. The next replay then saves
// that memory first.
//
// A variant that crashes or hangs takes the process with it, before the program
// can write a result.

#include "tune/timer/Replays.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <ctime>

namespace warpheat {

/// A variant that takes this many times as long as the generic kernel, plus the
/// allowance, counts as hung.
static constexpr double HangFactor = 100;
static constexpr Seconds HangAllowance{5};

namespace {

/// Kills the process unless it is destroyed in time.
class Watchdog {
public:
  explicit Watchdog(Seconds Limit) {
    sigevent Kill = {};
    Kill.sigev_notify = SIGEV_SIGNAL;
    Kill.sigev_signo = SIGKILL;
    const itimerspec When = {{}, {static_cast<time_t>(Limit.count()), 0}};
    IsSet = timer_create(CLOCK_MONOTONIC, &Kill, &Timer) == 0;
    if (IsSet)
      timer_settime(Timer, 0, &When, nullptr);
  }
  Watchdog(const Watchdog &) = delete;
  Watchdog &operator=(const Watchdog &) = delete;
  ~Watchdog() {
    if (IsSet)
      timer_delete(Timer);
  }

private:
  timer_t Timer = {};
  bool IsSet = false;
};

/// Notices whether anything is printed, and passes it on. A driver prints a
/// kernel's text through the C library's stdout.
class OutputWatch {
public:
  OutputWatch() {
    // Never closed, since another thread may have read stdout meanwhile.
    static FILE *Relay = fopencookie(nullptr, "w", {.write = passOn});
    (void)std::setvbuf(Relay, nullptr, _IONBF, 0);
    Printed = false;
    Real = stdout;
    stdout = Relay;
  }
  OutputWatch(const OutputWatch &) = delete;
  OutputWatch &operator=(const OutputWatch &) = delete;
  ~OutputWatch() { stdout = Real; }

  static inline std::atomic<bool> Printed;

private:
  static ssize_t passOn(void * /*Cookie*/, const char *Text, size_t Size) {
    Printed = true;
    return static_cast<ssize_t>(std::fwrite(Text, 1, Size, Real));
  }

  static inline FILE *Real;
};

} // namespace

[[noreturn]] static void abandonProcess() {
  (void)std::raise(SIGKILL);
  __builtin_unreachable();
}

Replays::~Replays() {
  if (Paused)
    Gpu.resume();
}

bool Replays::reachesUnsaved(const KernelPlan &Kernel, bool HasHeap,
                             const std::vector<Region> &Regions) {
  if ((Kernel.WritesVariables && !Gpu.listsVariables()) ||
      (Kernel.WritesIndirectly && (HasHeap || Gpu.hasUnlistedMemory())))
    return true;
  auto IsUnsaved = [&](abi::Field Pointer) {
    const uint64_t Address = addressIn(Launch, Pointer);
    return Address != 0 &&
           std::ranges::none_of(
               Regions,
               [&](const Region &Area) { return Area.holds(Address); }) &&
           (HasHeap || Gpu.isUnlisted(Address));
  };
  return std::ranges::any_of(Kernel.Pointers, IsUnsaved) ||
         std::ranges::any_of(Kernel.Outputs, IsUnsaved);
}

const char *Replays::begin(const Plan &RunPlan, const KernelPlan &Kernel) {
  Paused = true;
  if (const char *Obstacle = Gpu.pause(Launch, Seconds(RunPlan.Backlog)))
    return Obstacle;
  const std::vector<Region> Regions = Gpu.memory();
  if (reachesUnsaved(Kernel, RunPlan.HasHeap, Regions))
    return "it may write to memory that cannot be saved";

  const Region::Writers Others =
      Gpu.isOnlyThread() ? Region::OtherProcesses : Region::HostThreads;
  std::vector<Region> Shared;
  std::vector<Region> Private;
  for (const Region &Area : Regions)
    (Area.WrittenBy >= Others ? Shared : Private).push_back(Area);
  std::vector<uint64_t> Pointers;
  for (const auto *Fields : {&Kernel.Outputs, &Kernel.Pointers})
    for (const abi::Field Pointer : *Fields)
      Pointers.push_back(addressIn(Launch, Pointer));
  const Pieces Chosen(Private, Gpu.room(), Written, Pointers);
  Hashed = Chosen.All;
  NumSaved = Chosen.NumSaved;
  if (!Gpu.save(Chosen.saved()))
    return "there was no room to save the GPU's memory";
  const char *Obstacle = runFirst(Kernel, Shared);
  if (!Obstacle && !ShowsWork)
    poisonOutputs(Kernel, Private);
  return Obstacle;
}

const char *Replays::runFirst(const KernelPlan &Kernel,
                              const std::vector<Region> &Shared) {
  Digests Start = Gpu.digest(Hashed);
  const Digests SharedBefore = Gpu.digest(Shared);
  if (!Start || !SharedBefore)
    return "the GPU's memory could not be read";
  Before = std::move(*Start);

  std::optional<OutputWatch> Output;
  if (Kernel.Prints)
    Output.emplace();
  const double Started = Gpu.seconds();
  Launched = Launch.Start(Launch, nullptr);
  const std::optional<uint64_t> Elapsed =
      Launched ? Gpu.finish() : std::nullopt;
  FirstElapsed = Seconds(Gpu.seconds() - Started);
  Digests After = Elapsed ? Gpu.digest(Hashed) : std::nullopt;
  if (!Elapsed || !After)
    return "the generic kernel failed";
  if (Output && OutputWatch::Printed)
    return "it prints";
  if (Gpu.digest(Shared) != SharedBefore)
    return "it may write to memory that another thread or process also writes";
  bool IsUndoable = true;
  for (size_t I = 0; I < Hashed.size(); ++I)
    if ((*After)[I] != Before[I]) {
      Written.insert(Hashed[I].Start);
      IsUndoable &= I < NumSaved;
    }
  if (!IsUndoable)
    return "there was no room to save the memory that it writes";

  First = {*Elapsed, std::move(*After)};
  restoreChanged(First.Memory);
  Launched = false;
  ShowsWork = First.Memory != Before;
  return nullptr;
}

void Replays::fillPoisoned() {
  constexpr uint8_t Pattern = 0xa5;
  for (const Region &Area : Poisoned)
    if (!Gpu.fill(Area, Pattern))
      abandonProcess();
}

/// A launch that repeats an earlier one finds its results already in memory. So
/// its write-only buffers are filled with a pattern, and it runs again.
void Replays::poisonOutputs(const KernelPlan &Kernel,
                            const std::vector<Region> &Regions) {
  for (const Region &Area : Regions) {
    auto PointsIntoArea = [&](abi::Field Pointer) {
      return Area.holds(addressIn(Launch, Pointer));
    };
    const bool IsSaved = std::none_of(
        Hashed.begin() + static_cast<ptrdiff_t>(NumSaved), Hashed.end(),
        [&](const Region &Piece) { return Area.holds(Piece.Start); });
    if (IsSaved && std::ranges::any_of(Kernel.Outputs, PointsIntoArea) &&
        std::ranges::none_of(Kernel.Pointers, PointsIntoArea))
      Poisoned.push_back(Area);
  }
  if (Poisoned.empty())
    return;
  fillPoisoned();
  const Digests Filled = Gpu.digest(Hashed);
  // run also restores memory.
  if (std::optional<Outcome> Again = run(nullptr)) {
    First.Memory = std::move(Again->Memory);
    ShowsWork = Filled && First.Memory != *Filled;
  }
}

void Replays::restoreChanged(const MemoryState &After) {
  for (size_t I = 0; I < After.size(); ++I)
    if (After[I] != Before[I] && (I >= NumSaved || !Gpu.restore(I)))
      abandonProcess();
}

std::optional<Replays::Outcome>
Replays::run(const abi::Variant *Tried, const std::function<void()> &Inspect) {
  std::optional<uint64_t> Elapsed;
  bool Started = false;
  fillPoisoned();
  {
    const Watchdog Limit((FirstElapsed * HangFactor) + HangAllowance);
    // With OpenMP, a kernel that crashes looks like one that cannot start.
    Started = Launch.Start(Launch, Tried);
    Elapsed = Gpu.finish();
  }
  Digests After = Elapsed ? Gpu.digest(Hashed) : std::nullopt;
  if (!Elapsed || !After)
    abandonProcess();
  if (Inspect)
    Inspect();
  restoreChanged(*After);
  if (!Started)
    return std::nullopt;
  return Outcome{*Elapsed, std::move(*After)};
}

} // namespace warpheat
