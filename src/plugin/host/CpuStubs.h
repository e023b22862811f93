#ifndef WARPHEAT_PLUGIN_HOST_CPUSTUBS_H
#define WARPHEAT_PLUGIN_HOST_CPUSTUBS_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace warpheat {

/// Makes a CUDA or HIP file's host module use the CPU device at \p Library. In
/// place of a fat binary, the module must have been given bitcode for \p
/// Target.
llvm::Error addCpuStubs(llvm::Module &M, llvm::StringRef Library,
                        llvm::StringRef Target);

/// Adds the stubs alone, for an object that is joined with nvcc's. That one has
/// the library's path, in abi::CpuLibrarySymbol.
llvm::Error addNvccStubs(llvm::Module &M);

} // namespace warpheat

#endif
