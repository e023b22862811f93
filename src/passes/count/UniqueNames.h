#ifndef WARPHEAT_PASSES_COUNT_UNIQUENAMES_H
#define WARPHEAT_PASSES_COUNT_UNIQUENAMES_H

#include "llvm/IR/Module.h"

namespace warpheat {

/// Renames each function's front-end counters with coveredName, and updates its
/// coverage mapping to match.
void makeNamesUnique(llvm::Module &M);

/// Makes a host object with counters refer to Clang's profile runtime, which on
/// Linux only Clang's own link command pulls in. If \p RawPattern ends in
/// abi::FixedPatternEnd, it overrides LLVM_PROFILE_FILE in that runtime too.
void requireProfileRuntime(llvm::Module &M, llvm::StringRef RawPattern);

} // namespace warpheat

#endif
