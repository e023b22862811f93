#ifndef WARPHEAT_TUNE_TIMER_REPLAYS_H
#define WARPHEAT_TUNE_TIMER_REPLAYS_H

#include "tune/timer/Compare.h"
#include "tune/timer/Pieces.h"
#include "tune/timer/Plan.h"

#include <functional>

namespace warpheat {

/// Makes one launch again and again, from the same memory. The program is held
/// still for as long as this lives.
class Replays {
public:
  struct Outcome {
    uint64_t Nanoseconds = 0;
    Result Left;
  };

  /// \p Written has the starts of the pieces of memory that the kernel's
  /// earlier launches have changed, and gets those of this one.
  Replays(Stage &Gpu, const abi::Rehearsal &Launch, std::set<uint64_t> &Written)
      : Gpu(Gpu), Launch(Launch), Written(Written) {}
  Replays(const Replays &) = delete;
  Replays &operator=(const Replays &) = delete;
  ~Replays();

  /// Saves memory, and runs the generic kernel once. Returns null, or else why
  /// this launch cannot be replayed.
  const char *begin(const Plan &Asked, const KernelPlan &Kernel);
  /// What that run did.
  const Outcome &first() const { return First; }
  /// False if it changed no memory, so that an empty variant would agree.
  bool showsWork() const { return ShowsWork; }
  /// True if that run could not be undone, and is now the program's own.
  bool hasLaunched() const { return Launched; }

  /// Runs a variant, or for null the generic kernel, and puts memory back.
  /// Returns nothing if it cannot be launched. If it crashes or hangs, this
  /// kills the process, which must not go on from memory that is not its own.
  /// \p Inspect is called while memory is as the launch left it.
  std::optional<Outcome> run(const abi::Variant *Tried,
                             const std::function<void()> &Inspect = {});

private:
  bool reachesUnsaved(const KernelPlan &Kernel, bool HasHeap,
                      const std::vector<Region> &Known);
  const char *runFirst(const KernelPlan &Kernel,
                       const std::vector<Region> &Contested);
  void spoilOutputs(const KernelPlan &Kernel, const std::vector<Region> &Known);
  void fillSpoiled();
  void putBack(const Result &Left);

  Stage &Gpu;
  const abi::Rehearsal &Launch;
  std::set<uint64_t> &Written;
  /// The pieces that are hashed, of which the first are saved.
  std::vector<Region> Watched;
  size_t NumSaved = 0;
  Result Before;
  /// The saved regions that are overwritten before each replay.
  std::vector<Region> Spoiled;
  bool ShowsWork = false;
  Outcome First;
  Patience FirstTook{};
  bool Paused = false;
  bool Launched = false;
};

} // namespace warpheat

#endif
