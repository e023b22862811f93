// Where a function counts, and in which registers; as plugin/count does for
// LLVM's code.
//
// Outside loops, a slot is a few bits. In a loop it is half a register, which
// the loop's header empties into the table before it can overflow. A small
// innermost loop has no time for that check: it counts in 64-bit registers, and
// folds them into their fields when it ends.

#ifndef WARPHEAT_PTX_PLAN_H
#define WARPHEAT_PTX_PLAN_H

#include "counting/FieldLayout.h"
#include "ptx/Counters.h"

namespace warpheat::ptx {

constexpr unsigned WarpSize = 32;

/// A thread ends a block, and any further condition holds.
struct Increment {
  enum Kind : uint8_t { Always, GoesTo, Visits, Splits };

  unsigned Block = 0;
  Kind When = Always;
  /// For GoesTo.
  unsigned Target = 0;
};

struct Slot {
  std::vector<Increment> Increments;
  Weights Worth;
  /// The innermost that repeats them.
  const llvm::Loop *Loop = nullptr;
  bool IsTight = false;
};

struct Plan {
  /// Nothing if the function must add to the table at each block. A kernel
  /// counts its own entries unless \p RunsEveryBlock.
  static std::optional<Plan> inRegisters(const CountedFunction &Function,
                                         bool RunsEveryBlock, Twins &Shared);

  /// A field in a loop is emptied once it reaches this.
  static constexpr uint32_t Full = FieldLayout::wideLimit(WarpSize) / 2;

  std::vector<Slot> Slots;
  FieldLayout Layout;
  /// Of a kernel: the worth of each thread of a launch.
  Weights PerThread;
};

} // namespace warpheat::ptx

#endif
