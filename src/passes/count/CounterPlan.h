#ifndef WARPHEAT_PASSES_COUNT_COUNTERPLAN_H
#define WARPHEAT_PASSES_COUNT_COUNTERPLAN_H

#include "counting/Event.h"

#include "llvm/IR/PassManager.h"

#include <vector>

namespace warpheat {

struct Increment {
  Event When;
  uint32_t Amount = 1;
};

/// A number that device code keeps, and what each unit of it adds to Clang's
/// counters.
struct PlannedSlot {
  llvm::SmallVector<Increment, 2> Increments;
  Weights Worth;
};

/// What one function must count so that the host can derive its markers'
/// counters.
struct CounterPlan {
  std::vector<PlannedSlot> Slots;
  /// What each thread of a launch adds to the counters. Only kernels have this.
  Weights PerThread;
};

/// The amounts of one slot add up to at most this, so that the slot fits its
/// bit field.
constexpr uint32_t MaxSlotAmount = 256;

/// Plans the counters of a function that threads leave only by returning. Its
/// loops must be in LoopSimplify form. A kernel counts its own entries unless
/// \p RunsEveryBlock.
CounterPlan planCounters(llvm::Function &F, bool RunsEveryBlock,
                         llvm::FunctionAnalysisManager &FAM);

/// Returns a plan that is correct for any function, because it merges only
/// markers with no call between them that may not return. Every amount is one.
CounterPlan planCountersInPlace(llvm::Function &F);

} // namespace warpheat

#endif
