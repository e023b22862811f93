#ifndef WARPHEAT_PLUGIN_VARIANTS_NVCCSYMBOLS_H
#define WARPHEAT_PLUGIN_VARIANTS_NVCCSYMBOLS_H

#include "plugin/GpuTarget.h"

#include "llvm/IR/Module.h"

namespace warpheat {

/// Readies a module whose variants will be grafted into nvcc's module of the
/// same source, whose \p Symbols are lines such as "Gain .const". Kernels get
/// the names that the profile has for them. Variables become declarations of
/// nvcc's, so the optimizer assumes nothing about them and leaves them whole.
void adoptNvccSymbols(llvm::Module &M, llvm::StringRef Symbols,
                      const GpuTarget &Target);

} // namespace warpheat

#endif
