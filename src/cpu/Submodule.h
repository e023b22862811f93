#ifndef WARPHEAT_CPU_SUBMODULE_H
#define WARPHEAT_CPU_SUBMODULE_H

#include "llvm/IR/Module.h"

namespace warpheat::cpu {

/// Returns a module that defines \p Roots and the internal functions that they
/// call, and declares everything else that it uses. The cost depends on the
/// size of the result, not of \p FullModule.
std::unique_ptr<llvm::Module>
copySubmodule(const llvm::Module &FullModule,
              llvm::ArrayRef<llvm::GlobalObject *> Roots);

} // namespace warpheat::cpu

#endif
