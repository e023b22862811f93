#ifndef WARPHEAT_PASSES_COUNT_LOWERCOUNTERS_H
#define WARPHEAT_PASSES_COUNT_LOWERCOUNTERS_H

#include "passes/count/DeviceLibrary.h"

#include "llvm/IR/PassManager.h"

namespace warpheat {

struct CounterTable {
  llvm::GlobalVariable *Variable = nullptr;
  SlotTable Slots;
};

/// Replaces every marker with code that updates a new table.
CounterTable lowerCounters(llvm::Module &M, const GpuTarget &Target,
                           CounterUpdate Update, const CounterLayout &Layout,
                           llvm::FunctionAnalysisManager &FAM);

} // namespace warpheat

#endif
