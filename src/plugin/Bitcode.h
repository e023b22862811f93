// The code that the plugin adds to modules, carried inside the plugin.

#ifndef WARPHEAT_PLUGIN_BITCODE_H
#define WARPHEAT_PLUGIN_BITCODE_H

#include "llvm/IR/Module.h"

namespace warpheat {

llvm::StringRef nvptxLibraryBitcode();
llvm::StringRef amdgpuLibraryBitcode();
llvm::StringRef hostLibraryBitcode();
llvm::StringRef cudaRuntimeBitcode();
llvm::StringRef hipRuntimeBitcode();
llvm::StringRef openMpRuntimeBitcode();
/// HIP's, for x86-64.
llvm::StringRef windowsRuntimeBitcode();
llvm::StringRef cpuLoaderBitcode();

/// Reads bitcode in a form that links into \p Into without changing its flags.
std::unique_ptr<llvm::Module> loadBitcodeFor(const llvm::Module &Into,
                                             llvm::StringRef Bitcode);

} // namespace warpheat

#endif
