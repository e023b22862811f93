// A replay must leave no trace. Three things see to that.
//
// A launch is not replayed if it can write to memory that cannot be saved.
//
// The first replay is the generic kernel's, and so is just what the program
// asked for. If that turns out to have done something that cannot be undone, it
// stays, as the program's own launch. That is so if it prints, or if it changes
// memory that another thread or process could be writing at the same moment, or
// that there was no room to save. The next replay then saves that memory first.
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

/// A variant that takes this many times as long as the generic kernel, and a
/// little more, is taken to hang.
static constexpr double HangFactor = 100;
static constexpr Patience HangAllowance{5};

namespace {

/// Kills the process unless it is destroyed in time.
class Watchdog {
public:
  explicit Watchdog(Patience Limit) {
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
                             const std::vector<Region> &Known) {
  if ((Kernel.WritesVariables && !Gpu.listsVariables()) ||
      (Kernel.WritesIndirectly && (HasHeap || Gpu.hidesMemory())))
    return true;
  auto IsUnsaved = [&](abi::Field Pointer) {
    const uint64_t Address = addressIn(Launch, Pointer);
    return Address != 0 &&
           std::ranges::none_of(
               Known,
               [&](const Region &Each) { return Each.holds(Address); }) &&
           (HasHeap || Gpu.isUnlisted(Address));
  };
  return std::ranges::any_of(Kernel.Pointers, IsUnsaved) ||
         std::ranges::any_of(Kernel.Outputs, IsUnsaved);
}

const char *Replays::begin(const Plan &Asked, const KernelPlan &Kernel) {
  Paused = true;
  if (const char *Obstacle = Gpu.pause(Launch, Patience(Asked.Backlog)))
    return Obstacle;
  const std::vector<Region> Known = Gpu.memory();
  if (reachesUnsaved(Kernel, Asked.HasHeap, Known))
    return "it may write to memory that cannot be saved";

  const Region::Writers Others =
      Gpu.isAlone() ? Region::OtherProcesses : Region::HostThreads;
  std::vector<Region> Contested;
  std::vector<Region> Private;
  for (const Region &Each : Known)
    (Each.WrittenBy >= Others ? Contested : Private).push_back(Each);
  std::vector<uint64_t> Pointers;
  for (const auto *Fields : {&Kernel.Outputs, &Kernel.Pointers})
    for (const abi::Field Pointer : *Fields)
      Pointers.push_back(addressIn(Launch, Pointer));
  const Pieces Chosen(Private, Gpu.room(), Written, Pointers);
  Watched = Chosen.All;
  NumSaved = Chosen.NumSaved;
  if (!Gpu.save(Chosen.saved()))
    return "there was no room to save the GPU's memory";
  const char *Obstacle = runFirst(Kernel, Contested);
  if (!Obstacle && !ShowsWork)
    spoilOutputs(Kernel, Private);
  return Obstacle;
}

const char *Replays::runFirst(const KernelPlan &Kernel,
                              const std::vector<Region> &Contested) {
  Digests Start = Gpu.digest(Watched);
  const Digests ContestedBefore = Gpu.digest(Contested);
  if (!Start || !ContestedBefore)
    return "the GPU's memory could not be read";
  Before = std::move(*Start);

  std::optional<OutputWatch> Output;
  if (Kernel.Prints)
    Output.emplace();
  const double Started = Gpu.seconds();
  Launched = Launch.Start(Launch, nullptr);
  const std::optional<uint64_t> Took = Launched ? Gpu.finish() : std::nullopt;
  FirstTook = Patience(Gpu.seconds() - Started);
  Digests Left = Took ? Gpu.digest(Watched) : std::nullopt;
  if (!Took || !Left)
    return "the generic kernel failed";
  if (Output && OutputWatch::Printed)
    return "it prints";
  if (Gpu.digest(Contested) != ContestedBefore)
    return "it may write to memory that another thread or process also writes";
  bool IsUndoable = true;
  for (size_t I = 0; I < Watched.size(); ++I)
    if ((*Left)[I] != Before[I]) {
      Written.insert(Watched[I].Start);
      IsUndoable &= I < NumSaved;
    }
  if (!IsUndoable)
    return "there was no room to save the memory that it writes";

  First = {*Took, std::move(*Left)};
  putBack(First.Left);
  Launched = false;
  ShowsWork = First.Left != Before;
  return nullptr;
}

void Replays::fillSpoiled() {
  constexpr uint8_t Unlikely = 0xa5;
  for (const Region &Each : Spoiled)
    if (!Gpu.fill(Each, Unlikely))
      abandonProcess();
}

/// A launch that repeats an earlier one finds its results there already. So the
/// buffers that it only writes are overwritten, and it runs again.
void Replays::spoilOutputs(const KernelPlan &Kernel,
                           const std::vector<Region> &Known) {
  for (const Region &Each : Known) {
    auto LeadsThere = [&](abi::Field Pointer) {
      return Each.holds(addressIn(Launch, Pointer));
    };
    const bool IsSaved = std::none_of(
        Watched.begin() + static_cast<ptrdiff_t>(NumSaved), Watched.end(),
        [&](const Region &Part) { return Each.holds(Part.Start); });
    if (IsSaved && std::ranges::any_of(Kernel.Outputs, LeadsThere) &&
        std::ranges::none_of(Kernel.Pointers, LeadsThere))
      Spoiled.push_back(Each);
  }
  if (Spoiled.empty())
    return;
  fillSpoiled();
  const Digests Filled = Gpu.digest(Watched);
  // That also puts memory back.
  if (std::optional<Outcome> Again = run(nullptr)) {
    First.Left = std::move(Again->Left);
    ShowsWork = Filled && First.Left != *Filled;
  }
}

void Replays::putBack(const Result &Left) {
  for (size_t I = 0; I < Left.size(); ++I)
    if (Left[I] != Before[I] && (I >= NumSaved || !Gpu.restore(I)))
      abandonProcess();
}

std::optional<Replays::Outcome>
Replays::run(const abi::Variant *Tried, const std::function<void()> &Inspect) {
  std::optional<uint64_t> Took;
  bool Started = false;
  fillSpoiled();
  {
    const Watchdog Limit((FirstTook * HangFactor) + HangAllowance);
    // With OpenMP, a kernel that crashes looks like one that cannot start.
    Started = Launch.Start(Launch, Tried);
    Took = Gpu.finish();
  }
  Digests Left = Took ? Gpu.digest(Watched) : std::nullopt;
  if (!Took || !Left)
    abandonProcess();
  if (Inspect)
    Inspect();
  putBack(*Left);
  if (!Started)
    return std::nullopt;
  return Outcome{*Took, std::move(*Left)};
}

} // namespace warpheat
