#ifndef WARPHEAT_TUNE_TIMER_REPLAYS_H
#define WARPHEAT_TUNE_TIMER_REPLAYS_H

#include "tune/timer/Compare.h"
#include "tune/timer/Pieces.h"
#include "tune/timer/Plan.h"

#include <functional>

namespace warpheat {

/// Repeats one launch, each time from the same memory. The program's other GPU
/// calls are held back from begin until this object is destroyed.
class Replays {
public:
  struct Outcome {
    uint64_t Nanoseconds = 0;
    MemoryState Memory;
  };

  /// \p Written has the starts of the pieces of memory that the kernel's
  /// earlier launches have changed, and receives those that this launch
  /// changes.
  Replays(ReplayBackend &Gpu, const abi::Rehearsal &Launch,
          std::set<uint64_t> &Written)
      : Gpu(Gpu), Launch(Launch), Written(Written) {}
  Replays(const Replays &) = delete;
  Replays &operator=(const Replays &) = delete;
  ~Replays();

  /// Saves memory, and runs the generic kernel once. Returns null on success,
  /// or why this launch cannot be replayed.
  const char *begin(const Plan &RunPlan, const KernelPlan &Kernel);
  /// Returns the outcome of the generic kernel's first run.
  const Outcome &first() const { return First; }
  /// Returns false if the first run changed no memory, so that an empty variant
  /// would agree with it.
  bool showsWork() const { return ShowsWork; }
  /// Returns true if the first run could not be undone, and is now the
  /// program's own launch.
  bool hasLaunched() const { return Launched; }

  /// Runs a variant, or the generic kernel if \p Tried is null, and restores
  /// memory. Returns nothing if it cannot be launched. If it crashes or hangs,
  /// the process is killed, since the program must not continue with corrupted
  /// memory. \p Inspect is called before memory is restored.
  std::optional<Outcome> run(const abi::Variant *Tried,
                             const std::function<void()> &Inspect = {});

private:
  bool reachesUnsaved(const KernelPlan &Kernel, bool HasHeap,
                      const std::vector<Region> &Regions);
  const char *runFirst(const KernelPlan &Kernel,
                       const std::vector<Region> &Shared);
  void poisonOutputs(const KernelPlan &Kernel,
                     const std::vector<Region> &Regions);
  void fillPoisoned();
  void restoreChanged(const MemoryState &After);

  ReplayBackend &Gpu;
  const abi::Rehearsal &Launch;
  std::set<uint64_t> &Written;
  /// The pieces that are hashed. The first NumSaved are also saved.
  std::vector<Region> Hashed;
  size_t NumSaved = 0;
  MemoryState Before;
  /// The saved regions that are overwritten before each replay.
  std::vector<Region> Poisoned;
  bool ShowsWork = false;
  Outcome First;
  Seconds FirstElapsed{};
  bool Paused = false;
  bool Launched = false;
};

} // namespace warpheat

#endif
