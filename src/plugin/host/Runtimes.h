// The host code that the plugin adds to objects, as embedded bitcode.

#ifndef WARPHEAT_PLUGIN_HOST_RUNTIMES_H
#define WARPHEAT_PLUGIN_HOST_RUNTIMES_H

#include "llvm/ADT/StringRef.h"

namespace warpheat {

llvm::StringRef cudaRuntimeBitcode();
llvm::StringRef hipRuntimeBitcode();
llvm::StringRef openMpRuntimeBitcode();
/// Returns the HIP runtime for x86-64 Windows.
llvm::StringRef windowsRuntimeBitcode();
llvm::StringRef signalsBitcode();
llvm::StringRef cpuLoaderBitcode();

} // namespace warpheat

#endif
