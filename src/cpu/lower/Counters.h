// Sends what a kernel adds to its module's counters to the running worker's own
// copy of them. See run/LaunchCounts.h.

#ifndef WARPHEAT_CPU_LOWER_COUNTERS_H
#define WARPHEAT_CPU_LOWER_COUNTERS_H

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/Module.h"

namespace warpheat::cpu {

/// Says where each table of counters lies in a worker's copy.
struct TableLayout {
  explicit TableLayout(const llvm::Module &M);

  /// The offsets are in bytes and ascend. The keys are the variables' names.
  llvm::MapVector<llvm::StringRef, uint64_t> Offsets;
};

void countByWorker(llvm::Function &F, const TableLayout &Layout);

} // namespace warpheat::cpu

#endif
