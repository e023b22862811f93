#ifndef WARPHEAT_PASSES_COUNT_UNIQUENAMES_H
#define WARPHEAT_PASSES_COUNT_UNIQUENAMES_H

#include "llvm/IR/Module.h"

namespace warpheat {

/// Puts the path of the file that defines each function before the name of its
/// front-end counters, in its coverage mapping too.
void makeNamesUnique(llvm::Module &M);

/// Makes a host object with counters need Clang's runtime, which on Linux only
/// Clang's own link command asks for.
void needProfileRuntime(llvm::Module &M);

} // namespace warpheat

#endif
