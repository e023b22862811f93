#ifndef WARPHEAT_PASSES_VARIANTS_WEIGHTED_H
#define WARPHEAT_PASSES_VARIANTS_WEIGHTED_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace warpheat {

/// Saves the module that was compiled with branch weights to \p Path, and
/// empties it so that its compile ends quickly.
llvm::Error saveWeighted(llvm::Module &M, llvm::StringRef Path);

llvm::Expected<std::unique_ptr<llvm::Module>>
loadWeighted(llvm::StringRef Path, llvm::LLVMContext &Context);

} // namespace warpheat

#endif
