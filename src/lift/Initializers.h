#ifndef WARPHEAT_LIFT_INITIALIZERS_H
#define WARPHEAT_LIFT_INITIALIZERS_H

#include "lift/Symbols.h"

namespace warpheat::lift {

/// Returns the initial value of \p Variable. It is a packed structure of bytes
/// and addresses, or all zeros.
llvm::Expected<llvm::Constant *>
liftInitializer(const ptx::Declaration &Variable, Symbols &ModuleSymbols,
                llvm::Module &M);

} // namespace warpheat::lift

#endif
