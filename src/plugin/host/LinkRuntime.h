#ifndef WARPHEAT_PLUGIN_HOST_LINKRUNTIME_H
#define WARPHEAT_PLUGIN_HOST_LINKRUNTIME_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace warpheat {

/// The earliest constructor priority that is not reserved for the C library.
/// Warpheat's constructors use it, since other constructors may launch kernels.
constexpr int EarliestPriority = 101;

/// Returns a new internal function with one empty block.
llvm::Function *createInternal(llvm::Module &M, llvm::FunctionType *Type,
                               const llvm::Twine &Name);

/// Returns true if \p M targets the system that Warpheat's host code was built
/// for.
bool canLinkRuntime(const llvm::Module &M);

/// Links the host code in \p Bitcode into \p M. Only its functions named
/// __warpheat_* can be called. In the hidden ones, \p Prefix replaces
/// "__warpheat_". The comdat group is named \p Prefix followed by \p Leader.
llvm::Error linkRuntime(llvm::Module &M, llvm::StringRef Bitcode,
                        llvm::StringRef Prefix, llvm::StringRef Leader);
llvm::Error linkRuntimeOnWindows(llvm::Module &M, llvm::StringRef Bitcode,
                                 llvm::StringRef Prefix);

} // namespace warpheat

#endif
