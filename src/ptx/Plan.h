// Decides where a function counts, and in which registers, as passes/count does
// for LLVM IR.
//
// Outside loops, a slot is a few bits. In a loop it is half a register, which
// the loop's header empties into the table before it can overflow. A small
// innermost loop, called tight, cannot afford that check: it counts in 64-bit
// registers, and folds them into their fields when it ends.

#ifndef WARPHEAT_PTX_PLAN_H
#define WARPHEAT_PTX_PLAN_H

#include "counting/FieldLayout.h"
#include "ptx/Counters.h"

namespace warpheat::ptx {

constexpr unsigned WarpSize = 32;

/// An increment happens when a thread reaches the end of a block, and the
/// condition in When holds.
struct Increment {
  enum Kind : uint8_t { Always, GoesTo, Visits, Splits };

  unsigned Block = 0;
  Kind When = Always;
  /// The successor block, if When is GoesTo.
  unsigned Target = 0;
};

struct Slot {
  std::vector<Increment> Increments;
  /// What the counters gain from each increment.
  Weights Worth;
  /// The innermost loop that repeats the increments, or null.
  const llvm::Loop *Loop = nullptr;
  bool IsTight = false;
};

struct Plan {
  /// Returns nothing if the function must add to the table at each block
  /// instead. A kernel counts its own entries unless \p RunsEveryBlock is true.
  static std::optional<Plan> inRegisters(const InstrumentedFunction &Function,
                                         bool RunsEveryBlock, CfgContext &Cfgs);

  /// A field in a loop is spilled to the table once it reaches this value.
  static constexpr uint32_t Full = FieldLayout::wideLimit(WarpSize) / 2;

  std::vector<Slot> Slots;
  FieldLayout Layout;
  /// What the counters gain for each thread of a kernel's launch.
  Weights PerThread;
};

} // namespace warpheat::ptx

#endif
