#ifndef WARPHEAT_SUPPORT_ANALYSES_H
#define WARPHEAT_SUPPORT_ANALYSES_H

#include "llvm/Passes/PassBuilder.h"

namespace warpheat {

/// All of LLVM's analyses, ready for the passes of one builder.
struct Analyses {
  explicit Analyses(llvm::PassBuilder &Builder) {
    Builder.registerLoopAnalyses(Loops);
    Builder.registerFunctionAnalyses(Functions);
    Builder.registerCGSCCAnalyses(Components);
    Builder.registerModuleAnalyses(Modules);
    Builder.crossRegisterProxies(Loops, Functions, Components, Modules);
  }

  llvm::LoopAnalysisManager Loops;
  llvm::FunctionAnalysisManager Functions;
  llvm::CGSCCAnalysisManager Components;
  llvm::ModuleAnalysisManager Modules;
};

} // namespace warpheat

#endif
