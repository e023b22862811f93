// Asks LLVM's unroller, which keeps a loop's meaning at any trip count, to go
// further than it would by itself.

#include "passes/variants/Steps.h"

#include "passes/variants/Pins.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace warpheat {

namespace {

struct Limits {
  /// The size of an unrolled loop. More would crowd the instruction cache.
  unsigned Instructions;
  /// The unroll factor of a loop that is not fully unrolled.
  unsigned Count;
};

} // namespace

/// These limits put enough loads in flight to cover their latency: Usual on a
/// full GPU, and Deep with a warp or two on each multiprocessor.
static constexpr Limits Usual = {1024, 8};
static constexpr Limits Deep = {8192, 32};

/// Marks the loop and those inside it. Returns its size once unrolled.
static unsigned mark(Loop &TheLoop, bool IsDeep, ScalarEvolution &Evolution,
                     bool &Marked) {
  unsigned Size = 0;
  for (const BasicBlock *Block : TheLoop.blocks())
    if (none_of(TheLoop, [&](Loop *Inner) { return Inner->contains(Block); }))
      Size += sizeWithoutPins(*Block);
  for (Loop *Inner : TheLoop)
    Size += mark(*Inner, IsDeep, Evolution, Marked);
  if (hasUnrollTransformation(&TheLoop) != TM_Unspecified ||
      !(IsDeep || TheLoop.isInnermost()))
    return Size;

  const Limits Max = IsDeep ? Deep : Usual;
  const unsigned Fits = Max.Instructions / Size;
  unsigned Count = Evolution.getSmallConstantTripCount(&TheLoop);
  if (Count == 0 || Count > Fits)
    Count = bit_floor(
        std::min({Fits, getLoopEstimatedTripCount(&TheLoop).value_or(Fits),
                  TheLoop.isInnermost() ? Max.Count : 1}));
  if (Count < 2)
    return Size;
  addStringMetadataToLoop(&TheLoop, "llvm.loop.unroll.count", Count);
  Marked = true;
  return Size * Count;
}

Error unrollLoops(Draft &Variant, FunctionAnalysisManager &FAM) {
  auto &Evolution = FAM.getResult<ScalarEvolutionAnalysis>(Variant.Body);
  bool Marked = false;
  for (Loop *Outer : FAM.getResult<LoopAnalysis>(Variant.Body))
    mark(*Outer, Variant.Request.Deep, Evolution, Marked);
  return Marked ? Error::success() : decline("it has no loop to unroll");
}

} // namespace warpheat
