// Finds lambdas in the .loc directives that nvcc writes with -lineinfo or -G.
// An inlined lambda has no directive for its brackets, so its line is the first
// one that has code.

#ifndef WARPHEAT_PTX_LAMBDALINE_H
#define WARPHEAT_PTX_LAMBDALINE_H

#include "profile/Lambdas.h"
#include "ptx/Module.h"

namespace warpheat::ptx {

/// Adds the lambdas that have code in \p Function, by the number of their file.
void noteLambdas(const Module &M, const Symbol &Function,
                 std::map<unsigned, LambdaLines> &ByFile);

/// Returns the line of the lambda that the kernel was instantiated with, or
/// zero.
unsigned lambdaLine(const Module &M, const Symbol &Kernel);

} // namespace warpheat::ptx

#endif
