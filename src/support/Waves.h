#ifndef WARPHEAT_SUPPORT_WAVES_H
#define WARPHEAT_SUPPORT_WAVES_H

#include "llvm/IR/Module.h"

namespace warpheat {

/// Of a module for an AMD GPU. Clang gives all of its functions the same.
inline unsigned waveSizeOf(const llvm::Module &M) {
  return any_of(M,
                [](const llvm::Function &F) {
                  return F.getFnAttribute("target-features")
                      .getValueAsString()
                      .contains("+wavefrontsize32");
                })
             ? 32
             : 64;
}

} // namespace warpheat

#endif
