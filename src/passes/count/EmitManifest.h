#ifndef WARPHEAT_PASSES_COUNT_EMITMANIFEST_H
#define WARPHEAT_PASSES_COUNT_EMITMANIFEST_H

#include "passes/count/LowerCounters.h"

namespace warpheat {

/// Adds the manifest of abi/Manifest.h, and points the module symbol at it.
llvm::Error emitManifest(llvm::Module &M, const GpuTarget &Gpu,
                         llvm::StringRef Target, const CounterLayout &Layout,
                         const CounterTable &Table);

} // namespace warpheat

#endif
