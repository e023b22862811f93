#ifndef WARPHEAT_PLUGIN_COUNT_MARKCOUNTERS_H
#define WARPHEAT_PLUGIN_COUNT_MARKCOUNTERS_H

#include "counting/CounterUpdate.h"
#include "plugin/GpuTarget.h"
#include "plugin/count/MarkSites.h"

namespace warpheat {

/// Replaces LLVM's instrprof intrinsics with markers, removes the variables
/// that came with them, and adds their functions to \p Layout.
void markCounters(llvm::Module &M, const GpuTarget &Target,
                  CounterUpdate Update, CounterLayout &Layout,
                  const SiteOptions &Sites = {});

} // namespace warpheat

#endif
