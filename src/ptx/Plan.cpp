#include "ptx/Plan.h"

#include "counting/FlowGraph.h"
#include "profile/Sources.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/CFG.h"

using namespace llvm;

namespace warpheat::ptx {

/// Each slot of a tight loop needs two registers while the loop runs.
static constexpr unsigned MaxTightSlots = 3;
/// This limit keeps one iteration of a loop from overflowing a field.
static constexpr size_t MaxIncrements = Plan::Full / 2;

/// An irreducible cycle has no header at which to check for overflow.
static bool isIrreducible(const Blocks &Code) {
  ReversePostOrderTraversal<const Function *> Order(&Code.irFunction());
  return containsIrreducibleCFG<const BasicBlock *>(Order, Code.loops());
}

static const Loop *loopAround(const Blocks &Code, const Increment &Inc) {
  const Loop *Enclosing = Code.loopOf(Inc.Block);
  if (Inc.When != Increment::GoesTo)
    return Enclosing;
  while (Enclosing && (Inc.Target == FunctionExit ||
                       !Enclosing->contains(Code[Inc.Target].IrBlock)))
    Enclosing = Enclosing->getParentLoop();
  return Enclosing;
}

/// No code can be inserted on an edge that leaves a jump table.
static bool canBeTight(const Blocks &Code, const Loop &Enclosing) {
  return Enclosing.isInnermost() &&
         none_of(Enclosing.blocks(), [&](BasicBlock *IrBlock) {
           return Code[Code.indexOf(IrBlock)].Targets.size() > 1;
         });
}

namespace {

class Planner {
public:
  explicit Planner(const Blocks &Code) : Code(Code) {}

  /// Increments in the same loop and with the same weights share a slot.
  void add(const Increment &Inc, const Weights &Worth) {
    const Loop *Enclosing = loopAround(Code, Inc);
    const auto [Entry, IsNew] = SlotIndices.try_emplace({Enclosing, Worth});
    if (IsNew || Slots[Entry->second].Increments.size() == MaxIncrements) {
      Entry->second = Slots.size();
      Slots.push_back({.Worth = Worth, .Loop = Enclosing});
    }
    Slots[Entry->second].Increments.push_back(Inc);
  }
  Plan finish(Weights PerThread) &&;

private:
  const Blocks &Code;
  std::vector<Slot> Slots;
  std::map<std::pair<const Loop *, Weights>, size_t> SlotIndices;
};

} // namespace

Plan Planner::finish(Weights PerThread) && {
  // Sorting by loop lets a loop's fields share words, and so overflow checks.
  auto Order = [&](const Slot &Slot) {
    const Increment &First = Slot.Increments.front();
    return std::tuple(Slot.Loop ? Code.indexOf(Slot.Loop->getHeader()) : 0,
                      First.Block, First.When, First.Target);
  };
  sort(Slots,
       [&](const Slot &A, const Slot &B) { return Order(A) < Order(B); });
  DenseMap<const Loop *, unsigned> NumSlots;
  for (const Slot &Slot : Slots)
    ++NumSlots[Slot.Loop];
  std::vector<uint32_t> Bounds;
  for (Slot &Slot : Slots) {
    Slot.IsTight = Slot.Loop && NumSlots[Slot.Loop] <= MaxTightSlots &&
                   canBeTight(Code, *Slot.Loop);
    Bounds.push_back(Slot.Loop ? (2 * Plan::Full) - 1 : Slot.Increments.size());
  }
  return {std::move(Slots), FieldLayout(Bounds, WarpSize),
          std::move(PerThread)};
}

std::optional<Plan> Plan::inRegisters(const InstrumentedFunction &Function,
                                      bool RunsEveryBlock, CfgContext &Cfgs) {
  const Blocks &Code = Function.Code;
  if (isIrreducible(Code))
    return std::nullopt;
  std::vector<Tally> Marked;
  for (const auto [Block, Worth] : enumerate(Function.Worth))
    if (!Worth.empty())
      Marked.push_back({{.At = Code[Block].IrBlock->getTerminator()}, Worth});
  std::optional<EdgeTallies> Moved =
      moveToEdges(Code.irFunction(), Marked, Cfgs.Analyses);
  if (!Moved)
    return std::nullopt;

  Planner Builder(Code);
  for (const auto &[When, Worth] : Moved->Tallies)
    Builder.add({Code.indexOf(When.At->getParent()),
                 When.Successor ? Increment::GoesTo : Increment::Always,
                 Code.indexOf(When.Successor)},
                Worth);
  for (const auto [Block, First] : Function.Votes) {
    Builder.add({Block, Increment::Visits},
                {{First + Divergence::VisitsAt, 1}});
    if (!Code[Block].Jump->Name.contains(".uni"))
      Builder.add({Block, Increment::Splits},
                  {{First + Divergence::SplitsAt, 1}});
  }
  if (!(Code.function().isKernel() && RunsEveryBlock) &&
      !Moved->PerCall.empty())
    Builder.add({}, std::exchange(Moved->PerCall, {}));
  return std::move(Builder).finish(std::move(Moved->PerCall));
}

} // namespace warpheat::ptx
