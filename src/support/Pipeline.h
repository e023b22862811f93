#ifndef WARPHEAT_SUPPORT_PIPELINE_H
#define WARPHEAT_SUPPORT_PIPELINE_H

#include "llvm/ADT/StringRef.h"

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace warpheat {

/// Runs LLVM's own passes, named as for `opt -passes`.
void runPipeline(llvm::Module &M, llvm::StringRef Pipeline,
                 llvm::TargetMachine *Machine = nullptr);

} // namespace warpheat

#endif
