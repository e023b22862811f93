#ifndef WARPHEAT_WORKFLOW_DOCTOR_H
#define WARPHEAT_WORKFLOW_DOCTOR_H

#include "llvm/Support/Error.h"

namespace warpheat {

/// Returns the compiler to try when none is named: the first of "clang++-22"
/// and "nvcc" that is in PATH, and otherwise "clang++".
std::string defaultCompiler();

/// Tries each step of Warpheat's work on a small kernel, and prints what works
/// and how to fix what does not. Having no GPU or no OpenMP is not a failure.
llvm::Error doctor(const std::string &Compiler);

} // namespace warpheat

#endif
