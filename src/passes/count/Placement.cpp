// Decides where each increment goes, and proves that no field overflows.
//
// An increment outside any loop runs once, and one in a short loop with a
// known bound runs a known number of times. A slot made of these needs no
// check. Any other increment has an *open* loop around it, which is one of:
//
//  - Checked. Its header spills the fields that it adds to once one is half
//    full. Between two checks of a field each of its increments runs a bounded
//    number of times, and the bounds add up to at most a quarter of the limit.
//  - Tight. A branch in a small inner loop would stop it being unrolled and
//    pipelined, so it counts in whole integers. Each exit makes the same check,
//    and then adds an amount below a quarter of the limit or spills that too.
//
// A half and two quarters fit the field, so counts are exact at any trip count.
// Where control flow is irreducible, loops are not known, and every increment
// has its own check.

#include "passes/count/Placement.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/DomTreeUpdater.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace warpheat {

/// Beyond these limits, whole integers cost more registers and code than a
/// check does.
static constexpr unsigned MaxTightLoopBits = 6 * 32;
static constexpr unsigned MaxTightLoopExits = 4;

static Instruction *startOf(BasicBlock *Block) {
  return &*Block->getFirstInsertionPt();
}

namespace {

class Placer {
public:
  Placer(Function &F, uint32_t Limit, FunctionAnalysisManager &FAM);
  Placement place(const CounterPlan &Plan) &&;

private:
  /// A site, and how much it can add in one trip of its open loop.
  struct LoopSite {
    Site Update;
    uint64_t PerTrip = 0;
    bool OnBackEdge = false;
  };

  Site siteOf(const Increment &Inc, unsigned Slot);
  void placeSlot(const PlannedSlot &Planned, unsigned Slot);
  std::optional<TightLoop> makeTight(Loop &L, ArrayRef<LoopSite> Sites) const;
  void addChecked(Instruction *Check, const Site &Update);

  LoopInfo &Loops;
  DomTreeUpdater Dominators;
  uint32_t Limit;
  bool Irreducible = false;
  /// Each loop's maximum trip count, or UINT64_MAX if that is unknown.
  DenseMap<const Loop *, uint64_t> MaxTrips;
  MapVector<Loop *, SmallVector<LoopSite>> OpenLoops;
  Placement Result;
};

} // namespace

Placer::Placer(Function &F, uint32_t Limit, FunctionAnalysisManager &FAM)
    : Loops(FAM.getResult<LoopAnalysis>(F)),
      Dominators(FAM.getResult<DominatorTreeAnalysis>(F),
                 DomTreeUpdater::UpdateStrategy::Eager),
      Limit(Limit) {
  ReversePostOrderTraversal<const Function *> Order(&F);
  Irreducible = containsIrreducibleCFG<const BasicBlock *>(Order, Loops);

  ScalarEvolution &Evolution = FAM.getResult<ScalarEvolutionAnalysis>(F);
  for (const Loop *L : Loops.getLoopsInPreorder()) {
    const auto *Taken =
        dyn_cast<SCEVConstant>(Evolution.getConstantMaxBackedgeTakenCount(L));
    MaxTrips[L] = Taken ? Taken->getAPInt().getLimitedValue(UINT64_MAX - 1) + 1
                        : UINT64_MAX;
  }
}

Site Placer::siteOf(const Increment &Inc, unsigned Slot) {
  const Event &When = Inc.When;
  Site Update = {When.At, When.Condition, Slot, Inc.Amount};
  IRBuilder<> Builder(When.At);
  // A select may ignore a poison condition, which here would poison a whole
  // word of counters.
  if (When.Condition)
    Update.Condition = Builder.CreateFreeze(When.Condition);
  if (!When.Successor)
    return Update;

  BasicBlock *From = When.At->getParent();
  const Loop *L = Loops.getLoopFor(From);
  auto *Branch = dyn_cast<BranchInst>(When.At);
  if (Branch && (!L || L->contains(When.Successor))) {
    Update.Condition = Branch->getSuccessor(0) == When.Successor
                           ? Branch->getCondition()
                           : Builder.CreateNot(Branch->getCondition());
  } else if (When.Successor->getUniquePredecessor()) {
    Update.Before = startOf(When.Successor);
  } else {
    Update.Before = startOf(SplitBlockPredecessors(
        When.Successor, From, ".count", &Dominators, &Loops));
  }
  return Update;
}

void Placer::addChecked(Instruction *Check, const Site &Update) {
  Result.Sites.push_back(Update);
  Result.Checks[Check].insert(Update.Slot);
}

void Placer::placeSlot(const PlannedSlot &Planned, unsigned Slot) {
  uint64_t Amounts = 0;
  for (const Increment &Inc : Planned.Increments)
    Amounts += Inc.Amount;
  const uint64_t MaxRepeats = Limit / 4 / Amounts;

  uint64_t Bound = 0;
  for (const Increment &Inc : Planned.Increments) {
    const Site Update = siteOf(Inc, Slot);
    BasicBlock *Block = Update.Before->getParent();
    if (Irreducible && !Block->isEntryBlock()) {
      addChecked(Update.Before, Update);
      Bound = Limit;
      continue;
    }

    Loop *L = Loops.getLoopFor(Block);
    uint64_t Repeats = 1;
    for (; L && MaxTrips[L] <= MaxRepeats / Repeats; L = L->getParentLoop())
      Repeats *= MaxTrips[L];
    if (L)
      OpenLoops[L].push_back(
          {Update, Repeats * Inc.Amount,
           Inc.When.Successor == L->getHeader() && Block == L->getLoopLatch()});
    else
      Result.Sites.push_back(Update);
    Bound += L ? Limit : Repeats * Inc.Amount;
  }
  Result.Bounds.push_back(std::min<uint64_t>(Bound, Limit - 1));
}

std::optional<TightLoop> Placer::makeTight(Loop &L,
                                           ArrayRef<LoopSite> Sites) const {
  const bool HasOpenLoop =
      any_of(drop_begin(L.getLoopsInPreorder()),
             [&](Loop *Inner) { return OpenLoops.contains(Inner); });
  SmallVector<BasicBlock *> Exits;
  L.getUniqueExitBlocks(Exits);
  if (HasOpenLoop || !L.isLoopSimplifyForm() ||
      Exits.size() > MaxTightLoopExits)
    return std::nullopt;

  TightLoop Tight;
  Tight.Entry = L.getLoopPreheader()->getTerminator();
  Tight.Exits = map_to_vector<2>(Exits, startOf);
  SmallDenseMap<unsigned, uint64_t> PerTrip;
  for (const LoopSite &Open : Sites) {
    Site Update = Open.Update;
    TightLoop::Counter &Counter = Tight.CounterOfSlot[Update.Slot];
    // An unconditional add is an induction variable, which unrolling folds.
    if (Open.OnBackEdge) {
      Update.Before = startOf(L.getHeader());
      Update.Condition = nullptr;
      Counter.Start -= Update.Amount;
    }
    Tight.Sites.push_back(Update);
    PerTrip[Update.Slot] += Open.PerTrip;
  }

  unsigned Bits = 0;
  for (auto &[Slot, Counter] : Tight.CounterOfSlot) {
    const uint64_t MaxTotal =
        SaturatingMultiply(MaxTrips.at(&L), PerTrip[Slot]);
    Counter.Bits = isUInt<32>(MaxTotal + Counter.Start) ? 32 : 64;
    Bits += Counter.Bits;
  }
  return Bits <= MaxTightLoopBits ? std::optional(Tight) : std::nullopt;
}

Placement Placer::place(const CounterPlan &Plan) && {
  for (auto [Slot, Planned] : enumerate(Plan.Slots))
    placeSlot(Planned, Slot);

  for (auto &[L, Sites] : OpenLoops) {
    if (std::optional<TightLoop> Tight = makeTight(*L, Sites))
      Result.TightLoops.push_back(std::move(*Tight));
    else
      for (const LoopSite &Open : Sites)
        addChecked(startOf(L->getHeader()), Open.Update);
  }
  return std::move(Result);
}

Placement placeCounters(Function &F, const CounterPlan &Plan, uint32_t Limit,
                        FunctionAnalysisManager &FAM) {
  return Placer(F, Limit, FAM).place(Plan);
}

} // namespace warpheat
