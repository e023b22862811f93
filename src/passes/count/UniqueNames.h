#ifndef WARPHEAT_PASSES_COUNT_UNIQUENAMES_H
#define WARPHEAT_PASSES_COUNT_UNIQUENAMES_H

#include "llvm/IR/Module.h"

namespace warpheat {

/// Gives each function's front-end counters their coveredName, in its coverage
/// mapping too.
void makeNamesUnique(llvm::Module &M);

/// Makes a host object with counters need Clang's runtime, which on Linux only
/// Clang's own link command asks for. A pattern that is fixed overrides
/// LLVM_PROFILE_FILE there too.
void needProfileRuntime(llvm::Module &M, llvm::StringRef RawPattern);

} // namespace warpheat

#endif
