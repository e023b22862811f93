#ifndef WARPHEAT_PASSES_TARGET_GENERICADDRESSES_H
#define WARPHEAT_PASSES_TARGET_GENERICADDRESSES_H

#include "llvm/IR/PassManager.h"

namespace warpheat {

/// Stops the back end from narrowing a generic pointer to shared or local
/// memory, where the program looks at the pointer's value.
struct KeepAddressesGeneric : llvm::PassInfoMixin<KeepAddressesGeneric> {
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &FAM);
};

} // namespace warpheat

#endif
