// Weights count threads, but a GPU pays by the warp. A path that one lane in 32
// takes looks cold, and yet every warp may run it. So a branch that often
// diverged gets equal weights. A loop's exit keeps its weights, since they give
// its trip count.

#include "passes/use/DivergentBranches.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/ProfDataUtils.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace warpheat {

void evenOutBranches(Module &M, ArrayRef<std::string> Locations) {
  const StringSet<> Divergent(from_range, Locations);
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    const LoopInfo Loops{DominatorTree(F)};
    for (BasicBlock &Block : F) {
      Instruction &Branch = *Block.getTerminator();
      const DILocation *Loc = Branch.getDebugLoc();
      const Loop *Enclosing = Loops.getLoopFor(&Block);
      if (!Loc || !hasBranchWeightMD(Branch) ||
          (Enclosing && Enclosing->isLoopExiting(&Block)) ||
          !Divergent.contains(formatv("{0}:{1}:{2}",
                                      sys::path::filename(Loc->getFilename()),
                                      Loc->getLine(), Loc->getColumn())
                                  .str()))
        continue;
      setBranchWeights(Branch,
                       SmallVector<uint32_t>(Branch.getNumSuccessors(), 1),
                       /*IsExpected=*/false);
      OptimizationRemarkEmitter(&F, nullptr).emit([&] {
        return OptimizationRemark("warpheat", "DivergentBranch", &Branch)
               << "this branch has even weights, because it is often "
                  "divergent";
      });
    }
  }
}

} // namespace warpheat
