#ifndef WARPHEAT_PASSES_COUNT_MARKSITES_H
#define WARPHEAT_PASSES_COUNT_MARKSITES_H

#include "passes/count/DeviceLibrary.h"
#include "profile/CounterLayout.h"

#include "llvm/IR/PassManager.h"

namespace warpheat {

struct SiteOptions {
  bool Lines = false;
  bool Divergence = false;
  /// Code from below these counts for the line that calls it.
  llvm::ArrayRef<std::string> SystemFolders;
};

/// Line tables leave out a function's symbol, so a lambda could not be told
/// from others once it is inlined. This puts the symbols in, before that.
void keepSymbolsInLines(llvm::Module &M);

/// Adds the markers and counters of profile/Sources.h.
void markSites(llvm::Module &M, const SiteOptions &Wanted,
               CounterLayout &Layout);

/// Turns each marker of a branch into a vote, and ordinary markers.
void lowerVotes(llvm::Function &F, const DeviceLibrary &Library,
                llvm::FunctionAnalysisManager &FAM);

} // namespace warpheat

#endif
