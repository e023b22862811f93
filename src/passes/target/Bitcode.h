// The device code that the passes add to modules, as embedded bitcode.

#ifndef WARPHEAT_PASSES_TARGET_BITCODE_H
#define WARPHEAT_PASSES_TARGET_BITCODE_H

#include "llvm/IR/Module.h"

namespace warpheat {

llvm::StringRef nvptxLibraryBitcode();
llvm::StringRef amdgpuLibraryBitcode();
llvm::StringRef hostLibraryBitcode();

/// Reads bitcode in a form that links into \p Into without changing its flags.
std::unique_ptr<llvm::Module> loadBitcodeFor(const llvm::Module &Into,
                                             llvm::StringRef Bitcode);

} // namespace warpheat

#endif
