#ifndef WARPHEAT_LIFT_POINTERS_H
#define WARPHEAT_LIFT_POINTERS_H

#include "llvm/IR/Module.h"

namespace warpheat::lift {

/// Gives pointer types to the arguments that are addresses, where no code
/// outside \p M could notice. The functions whose types change are replaced.
void retypeArguments(llvm::Module &M);

/// Turns integer arithmetic on addresses into getelementptr. It leaves dead
/// code behind.
void recoverPointers(llvm::Function &F);

} // namespace warpheat::lift

#endif
