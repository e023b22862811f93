// Many programs have one kernel template, and pass it lambdas:
//
//   void step(int N) { forAll(N, [=] __device__(int I) { ... }); }
//
// Those kernels differ only in the type of the lambda, which here is
// "step(int)::'lambda'(int)". That type is part of the kernel's name and of the
// name of the lambda's call operator, and so ties a kernel to a source line.

#ifndef WARPHEAT_PROFILE_LAMBDAS_H
#define WARPHEAT_PROFILE_LAMBDAS_H

#include "llvm/ADT/StringRef.h"

#include <map>
#include <string>

namespace warpheat {

/// The first known line of each lambda, by its demangled type.
using LambdaLines = std::map<std::string, unsigned>;

/// Records that the function \p Symbol has code on \p Line. Does nothing unless
/// the function is a lambda.
void noteLambda(LambdaLines &Lambdas, llvm::StringRef Symbol, unsigned Line);

/// Returns the line of the first lambda in the kernel's name, or zero.
unsigned findLambda(const LambdaLines &Lambdas, llvm::StringRef KernelSymbol);

} // namespace warpheat

#endif
