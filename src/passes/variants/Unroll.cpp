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
  /// Of an unrolled loop; more would crowd the instruction cache.
  unsigned Instructions;
  /// Of a loop that remains one.
  unsigned Count;
};

} // namespace

/// Enough loads in flight to cover their latency, on a full GPU and on one with
/// a warp or two for each multiprocessor.
static constexpr Limits Usual = {1024, 8};
static constexpr Limits Deep = {8192, 32};

/// Marks the loop and those inside it. Returns its size once unrolled.
static unsigned mark(Loop &Own, bool IsDeep, ScalarEvolution &Evolution,
                     bool &Marked) {
  unsigned Size = 0;
  for (const BasicBlock *Block : Own.blocks())
    if (none_of(Own, [&](Loop *Inner) { return Inner->contains(Block); }))
      Size += sizeWithoutPins(*Block);
  for (Loop *Inner : Own)
    Size += mark(*Inner, IsDeep, Evolution, Marked);
  if (hasUnrollTransformation(&Own) != TM_Unspecified ||
      !(IsDeep || Own.isInnermost()))
    return Size;

  const Limits Most = IsDeep ? Deep : Usual;
  const unsigned Fits = Most.Instructions / Size;
  unsigned Count = Evolution.getSmallConstantTripCount(&Own);
  if (Count == 0 || Count > Fits)
    Count = bit_floor(
        std::min({Fits, getLoopEstimatedTripCount(&Own).value_or(Fits),
                  Own.isInnermost() ? Most.Count : 1}));
  if (Count < 2)
    return Size;
  addStringMetadataToLoop(&Own, "llvm.loop.unroll.count", Count);
  Marked = true;
  return Size * Count;
}

Error unrollLoops(Draft &Variant, FunctionAnalysisManager &FAM) {
  auto &Evolution = FAM.getResult<ScalarEvolutionAnalysis>(Variant.Body);
  bool Marked = false;
  for (Loop *Outer : FAM.getResult<LoopAnalysis>(Variant.Body))
    mark(*Outer, Variant.Wanted.Deep, Evolution, Marked);
  return Marked ? Error::success() : decline("it has no loop to unroll");
}

} // namespace warpheat
