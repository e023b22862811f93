// Redirects a kernel's counter updates to the running worker's own copy of the
// counters. See run/LaunchCounts.h.

#ifndef WARPHEAT_CPU_LOWER_COUNTERS_H
#define WARPHEAT_CPU_LOWER_COUNTERS_H

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/Module.h"

namespace warpheat::cpu {

/// The offset of each table of counters in a worker's copy.
struct TableLayout {
  explicit TableLayout(const llvm::Module &M);

  /// The offsets are in bytes and ascend. The keys are the variables' names.
  llvm::MapVector<llvm::StringRef, uint64_t> Offsets;
};

void redirectCounters(llvm::Function &F, const TableLayout &Layout);

} // namespace warpheat::cpu

#endif
