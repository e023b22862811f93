#ifndef WARPHEAT_PASSES_MODULESYMBOL_H
#define WARPHEAT_PASSES_MODULESYMBOL_H

#include "abi/Manifest.h"

#include "llvm/IR/Module.h"

namespace warpheat {

/// Returns the variable that abi/ModuleSymbol.cuh defines in a host or device
/// module, or null.
inline llvm::GlobalVariable *findModuleSymbol(llvm::Module &M) {
  for (llvm::GlobalVariable &Variable : M.globals())
    if (Variable.getName().starts_with(abi::ModuleSymbolPrefix))
      return &Variable;
  return nullptr;
}

} // namespace warpheat

#endif
