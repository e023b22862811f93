#ifndef WARPHEAT_PASSES_COUNT_MOVEMAPPINGS_H
#define WARPHEAT_PASSES_COUNT_MOVEMAPPINGS_H

#include "profile/CounterLayout.h"

#include "llvm/IR/Module.h"

namespace warpheat {

/// Moves a device module's coverage mappings to a file, which may be empty.
llvm::Error saveMappings(llvm::Module &M, llvm::StringRef Target,
                         const CounterLayout &Layout, llvm::StringRef Path);

/// Embeds the files that saveMappings wrote in a host module.
llvm::Error embedMappings(llvm::Module &M, llvm::ArrayRef<std::string> Paths);

} // namespace warpheat

#endif
