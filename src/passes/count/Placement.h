#ifndef WARPHEAT_PASSES_COUNT_PLACEMENT_H
#define WARPHEAT_PASSES_COUNT_PLACEMENT_H

#include "passes/count/CounterPlan.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace warpheat {

/// An update that adds Amount to Slot just before an instruction, if Condition
/// is null or true.
struct Site {
  llvm::Instruction *Before = nullptr;
  llvm::Value *Condition = nullptr;
  unsigned Slot = 0;
  uint32_t Amount = 1;
};

/// A small loop that counts in whole integers, which cannot overflow.
struct TightLoop {
  struct Counter {
    unsigned Bits = 64;
    /// The initial value is negative if a back edge is counted in the header,
    /// which runs once more than the edge.
    int64_t Start = 0;
  };
  llvm::Instruction *Entry = nullptr;
  llvm::SmallVector<llvm::Instruction *, 2> Exits;
  llvm::SmallMapVector<unsigned, Counter, 4> CounterOfSlot;
  llvm::SmallVector<Site> Sites;
};

/// Where a function's slots are updated, and what keeps each inside its field.
struct Placement {
  /// These sites add directly to bit fields.
  std::vector<Site> Sites;
  std::vector<TightLoop> TightLoops;
  /// Before each instruction, these slots are spilled if they are half full.
  llvm::MapVector<llvm::Instruction *, llvm::SmallSetVector<unsigned, 8>>
      Checks;
  /// The largest value of each slot's field.
  std::vector<uint32_t> Bounds;
};

/// Decides where each increment of \p Plan goes, and may split edges to do so.
/// \p Limit is the first value that a field cannot hold.
Placement placeCounters(llvm::Function &F, const CounterPlan &Plan,
                        uint32_t Limit, llvm::FunctionAnalysisManager &FAM);

} // namespace warpheat

#endif
