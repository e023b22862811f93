// The marks that the lifter leaves for the passes, the code generator and the
// CPU device.

#ifndef WARPHEAT_SUPPORT_LIFTEDMARKS_H
#define WARPHEAT_SUPPORT_LIFTEDMARKS_H

#include "llvm/ADT/StringRef.h"

namespace warpheat {

/// Marks a function that was lifted, and so has no undefined arithmetic.
constexpr llvm::StringLiteral LiftedAttribute = "warpheat-lifted";
/// Holds the reason why a function could not be lifted.
constexpr llvm::StringLiteral NotLiftedAttribute = "warpheat-not-lifted";
/// Marks a copy of a function that may be called through a pointer, and holds
/// the original's name. The original is only declared, so that it keeps its
/// address.
constexpr llvm::StringLiteral CopyOfAttribute = "warpheat-copy-of";
/// Marks a __managed__ variable, whose address the host may pass as a buffer.
constexpr llvm::StringLiteral ManagedAttribute = "warpheat-managed";
/// Marks a loop that ptxas must not unroll, if LLVM leaves it a loop.
constexpr llvm::StringLiteral KeepRolledProperty = "warpheat.keep_rolled";

constexpr llvm::StringLiteral LiftedTriple = "nvptx64-nvidia-cuda";

} // namespace warpheat

#endif
