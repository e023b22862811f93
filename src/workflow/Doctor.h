#ifndef WARPHEAT_WORKFLOW_DOCTOR_H
#define WARPHEAT_WORKFLOW_DOCTOR_H

#include "llvm/Support/Error.h"

namespace warpheat {

/// Returns the compiler to try when none is named: "clang++-22" if that is in
/// PATH, or else nvcc if that is, or else "clang++".
std::string defaultCompiler();

/// Tries each step of Warpheat's work on a small kernel, and prints what works
/// and the mend for what does not. Having no GPU or no OpenMP is not a failure.
llvm::Error doctor(const std::string &Compiler);

} // namespace warpheat

#endif
