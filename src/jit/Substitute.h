// The side of `warpheat` in driver/count/Substitutes.h: it puts counters into a
// module that the program is loading.

#ifndef WARPHEAT_JIT_SUBSTITUTE_H
#define WARPHEAT_JIT_SUBSTITUTE_H

#include "llvm/Support/Error.h"

namespace warpheat::jit {

/// Implements abi::SubstituteCommand. A module that cannot get counters is no
/// error: it gets an empty substitute, and a note for the report.
llvm::Error writeSubstitute(llvm::StringRef RequestPath);

} // namespace warpheat::jit

#endif
