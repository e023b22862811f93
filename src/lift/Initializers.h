#ifndef WARPHEAT_LIFT_INITIALIZERS_H
#define WARPHEAT_LIFT_INITIALIZERS_H

#include "lift/Symbols.h"

namespace warpheat::lift {

/// Returns the value that \p Variable starts with. It is a packed structure of
/// bytes and addresses, or all zeros.
llvm::Expected<llvm::Constant *>
liftInitializer(const ptx::Declaration &Variable, Symbols &Others,
                llvm::Module &M);

} // namespace warpheat::lift

#endif
