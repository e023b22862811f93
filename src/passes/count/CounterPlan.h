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

/// A number that device code keeps, and what each unit of it is worth.
struct PlannedSlot {
  llvm::SmallVector<Increment, 2> Increments;
  Weights Worth;
};

/// What one function must count for its markers' counters to follow.
struct CounterPlan {
  std::vector<PlannedSlot> Slots;
  /// What each thread of a launch is worth; for kernels only.
  Weights PerThread;
};

/// The amounts of one slot add up to at most this, so that it fits a field.
constexpr uint32_t MaxSlotAmount = 256;

/// For a function that its threads leave only by returning. Its loops must be
/// in simplified form. A kernel counts its own entries unless \p
/// RunsEveryBlock.
CounterPlan planCounters(llvm::Function &F, bool RunsEveryBlock,
                         llvm::FunctionAnalysisManager &FAM);

/// Merges only markers with no call between them; right for any function.
/// Every amount is one.
CounterPlan planCountersInPlace(llvm::Function &F);

} // namespace warpheat

#endif
