// Asks LLVM's unroller, which keeps a loop's meaning at any trip count, to go
// further than it would by itself.

#include "plugin/variants/Steps.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace warpheat {

/// Of an unrolled loop; more would crowd the instruction cache.
static constexpr unsigned MaxInstructions = 1024;
/// Enough loads in flight to cover their latency.
static constexpr unsigned MaxPartialCount = 8;

static unsigned chooseCount(Loop &Inner, ScalarEvolution &Evolution) {
  size_t Size = 0;
  for (const BasicBlock *Block : Inner.blocks())
    Size += Block->size();
  const unsigned Fits = MaxInstructions / Size;
  const unsigned Exact = Evolution.getSmallConstantTripCount(&Inner);
  if (Exact != 0 && Exact <= Fits)
    return Exact;
  const unsigned Usual = getLoopEstimatedTripCount(&Inner).value_or(Fits);
  return bit_floor(std::min({Fits, Usual, MaxPartialCount}));
}

Error unrollLoops(Draft &Variant, FunctionAnalysisManager &FAM) {
  auto &Evolution = FAM.getResult<ScalarEvolutionAnalysis>(Variant.Body);
  bool Marked = false;
  for (Loop *Inner :
       FAM.getResult<LoopAnalysis>(Variant.Body).getLoopsInPreorder()) {
    if (!Inner->isInnermost() ||
        hasUnrollTransformation(Inner) != TM_Unspecified)
      continue;
    if (const unsigned Count = chooseCount(*Inner, Evolution); Count > 1) {
      addStringMetadataToLoop(Inner, "llvm.loop.unroll.count", Count);
      Marked = true;
    }
  }
  return Marked ? Error::success() : decline("it has no loop to unroll");
}

} // namespace warpheat
