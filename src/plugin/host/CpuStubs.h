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

/// Adds only the stubs, for an object that will be joined with nvcc's object.
/// nvcc's object defines the library's path, as abi::CpuLibrarySymbol.
llvm::Error addNvccStubs(llvm::Module &M);

} // namespace warpheat

#endif
