#ifndef WARPHEAT_PLUGIN_HOST_CARRIEDCODE_H
#define WARPHEAT_PLUGIN_HOST_CARRIEDCODE_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace warpheat {

/// Before any other, but for the C library's: constructors may launch kernels.
constexpr int EarliestPriority = 101;

/// With one empty block.
llvm::Function *createInternal(llvm::Module &M, llvm::FunctionType *Type,
                               const llvm::Twine &Name);

/// True if the module is for the system that Warpheat's host code was built
/// for.
bool canCarry(const llvm::Module &M);

/// Adds host code of Warpheat's own to \p M. Only its functions named
/// __warpheat_* can be called, and the hidden ones get \p Prefix for that
/// start. The one that ends in \p Leader names its comdat group.
llvm::Error carry(llvm::Module &M, llvm::StringRef Bitcode,
                  llvm::StringRef Prefix, llvm::StringRef Leader);
llvm::Error carryOnWindows(llvm::Module &M, llvm::StringRef Bitcode,
                           llvm::StringRef Prefix);

} // namespace warpheat

#endif
