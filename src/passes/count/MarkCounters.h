#ifndef WARPHEAT_PASSES_COUNT_MARKCOUNTERS_H
#define WARPHEAT_PASSES_COUNT_MARKCOUNTERS_H

#include "counting/CounterUpdate.h"
#include "passes/count/MarkSites.h"
#include "passes/target/GpuTarget.h"

namespace warpheat {

/// Replaces LLVM's instrprof intrinsics with markers, removes the variables
/// that came with them, and adds their functions to \p Layout.
void markCounters(llvm::Module &M, const GpuTarget &Target,
                  CounterUpdate Update, CounterLayout &Layout,
                  const SiteOptions &Sites = {});

} // namespace warpheat

#endif
