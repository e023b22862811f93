#ifndef WARPHEAT_PLUGIN_COUNT_LOWERCOUNTERS_H
#define WARPHEAT_PLUGIN_COUNT_LOWERCOUNTERS_H

#include "abi/Manifest.h"
#include "plugin/count/CounterUpdate.h"
#include "plugin/count/DeviceLibrary.h"
#include "profile/CounterLayout.h"

#include "llvm/IR/PassManager.h"

namespace warpheat {

/// A module's table, and how its counters follow from it.
struct CounterTable {
  llvm::GlobalVariable *Variable = nullptr;
  TableShape Shape;
  std::vector<abi::Term> Terms;
};

/// Replaces every marker with code that updates a new table.
CounterTable lowerCounters(llvm::Module &M, const GpuTarget &Target,
                           CounterUpdate Update, const CounterLayout &Layout,
                           llvm::FunctionAnalysisManager &FAM);

} // namespace warpheat

#endif
