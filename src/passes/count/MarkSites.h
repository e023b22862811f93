#ifndef WARPHEAT_PASSES_COUNT_MARKSITES_H
#define WARPHEAT_PASSES_COUNT_MARKSITES_H

#include "passes/count/DeviceLibrary.h"
#include "profile/CounterLayout.h"

#include "llvm/IR/PassManager.h"

namespace warpheat {

struct SiteOptions {
  bool Lines = false;
  bool Divergence = false;
  /// Code from these folders is attributed to the line that calls it.
  llvm::ArrayRef<std::string> SystemFolders;
};

/// Adds each function's symbol to its debug info, and must run before inlining.
/// Line tables leave symbols out, so inlined lambdas could not otherwise be
/// told apart.
void addLinkageNames(llvm::Module &M);

/// Adds the markers and counters of profile/Sources.h.
void markSites(llvm::Module &M, const SiteOptions &Options,
               CounterLayout &Layout);

/// Replaces each branch's marker with a warp vote and ordinary markers.
void lowerVotes(llvm::Function &F, const DeviceLibrary &Library,
                llvm::FunctionAnalysisManager &FAM);

} // namespace warpheat

#endif
