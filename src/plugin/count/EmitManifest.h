#ifndef WARPHEAT_PLUGIN_COUNT_EMITMANIFEST_H
#define WARPHEAT_PLUGIN_COUNT_EMITMANIFEST_H

#include "plugin/count/LowerCounters.h"

namespace warpheat {

/// Adds the manifest of abi/Manifest.h, and points the module symbol at it.
llvm::Error emitManifest(llvm::Module &M, const GpuTarget &Gpu,
                         llvm::StringRef Target, const CounterLayout &Layout,
                         const CounterTable &Table);

} // namespace warpheat

#endif
