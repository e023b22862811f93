#ifndef WARPHEAT_SUPPORT_WAVES_H
#define WARPHEAT_SUPPORT_WAVES_H

#include "llvm/IR/Module.h"

namespace warpheat {

/// Returns the wave size of a module for an AMD GPU. Clang gives all of a
/// module's functions the same size.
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
