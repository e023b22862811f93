// Weights count threads, but a GPU pays by the warp. A way that one lane in 32
// takes looks cold, and yet every warp may run it. So where lanes often
// disagreed, neither way is to be favoured. A loop's exit keeps its weights,
// since they give its trip count.

#include "passes/use/DivergentBranches.h"

#include "llvm/ADT/StringExtras.h"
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

void evenOutBranches(Module &M, StringRef Places) {
  const StringSet<> Divergent(from_range, split(Places, '\n'));
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    const LoopInfo Loops{DominatorTree(F)};
    for (BasicBlock &Block : F) {
      Instruction &Branch = *Block.getTerminator();
      const DILocation *Where = Branch.getDebugLoc();
      const Loop *Around = Loops.getLoopFor(&Block);
      if (!Where || !hasBranchWeightMD(Branch) ||
          (Around && Around->isLoopExiting(&Block)) ||
          !Divergent.contains(formatv("{0}:{1}:{2}",
                                      sys::path::filename(Where->getFilename()),
                                      Where->getLine(), Where->getColumn())
                                  .str()))
        continue;
      setBranchWeights(Branch,
                       SmallVector<uint32_t>(Branch.getNumSuccessors(), 1),
                       /*IsExpected=*/false);
      OptimizationRemarkEmitter(&F, nullptr).emit([&] {
        return OptimizationRemark("warpheat", "DivergentBranch", &Branch)
               << "this branch has even weights, because its lanes often "
                  "disagree";
      });
    }
  }
}

} // namespace warpheat
