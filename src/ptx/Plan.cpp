#include "ptx/Plan.h"

#include "counting/FlowGraph.h"
#include "profile/Sources.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/CFG.h"

using namespace llvm;

namespace warpheat::ptx {

/// Each takes two registers while its loop runs.
static constexpr unsigned MaxTightSlots = 3;
/// So that one pass through a loop cannot overflow a field.
static constexpr size_t MaxIncrements = Plan::Full / 2;

/// Such a cycle has no header at which to check.
static bool hasCycleThatIsNoLoop(const Blocks &Code) {
  ReversePostOrderTraversal<const Function *> Order(&Code.twin());
  return containsIrreducibleCFG<const BasicBlock *>(Order, Code.loops());
}

static const Loop *loopAround(const Blocks &Code, const Increment &Step) {
  const Loop *Around = Code.loopOf(Step.Block);
  if (Step.When != Increment::GoesTo)
    return Around;
  while (Around &&
         (Step.Target == Leaves || !Around->contains(Code[Step.Target].Twin)))
    Around = Around->getParentLoop();
  return Around;
}

/// There is no place for code on the way out of a jump table.
static bool canBeTight(const Blocks &Code, const Loop &Around) {
  return Around.isInnermost() && none_of(Around.blocks(), [&](BasicBlock *Own) {
           return Code[Code.indexOf(Own)].Targets.size() > 1;
         });
}

namespace {

class Planner {
public:
  explicit Planner(const Blocks &Code) : Code(Code) {}

  /// Increments that are worth the same share a slot.
  void add(const Increment &Step, const Weights &Worth) {
    const Loop *Around = loopAround(Code, Step);
    const auto [Known, IsNew] = Shared.try_emplace({Around, Worth});
    if (IsNew || Slots[Known->second].Increments.size() == MaxIncrements) {
      Known->second = Slots.size();
      Slots.push_back({.Worth = Worth, .Loop = Around});
    }
    Slots[Known->second].Increments.push_back(Step);
  }
  Plan finish(Weights PerThread) &&;

private:
  const Blocks &Code;
  std::vector<Slot> Slots;
  std::map<std::pair<const Loop *, Weights>, size_t> Shared;
};

} // namespace

Plan Planner::finish(Weights PerThread) && {
  // A loop's fields then share words, and so checks.
  auto Order = [&](const Slot &Own) {
    const Increment &First = Own.Increments.front();
    return std::tuple(Own.Loop ? Code.indexOf(Own.Loop->getHeader()) : 0,
                      First.Block, First.When, First.Target);
  };
  sort(Slots,
       [&](const Slot &A, const Slot &B) { return Order(A) < Order(B); });
  DenseMap<const Loop *, unsigned> NumSlots;
  for (const Slot &Own : Slots)
    ++NumSlots[Own.Loop];
  std::vector<uint32_t> Bounds;
  for (Slot &Own : Slots) {
    Own.IsTight = Own.Loop && NumSlots[Own.Loop] <= MaxTightSlots &&
                  canBeTight(Code, *Own.Loop);
    Bounds.push_back(Own.Loop ? (2 * Plan::Full) - 1 : Own.Increments.size());
  }
  return {std::move(Slots), FieldLayout(Bounds, WarpSize),
          std::move(PerThread)};
}

std::optional<Plan> Plan::inRegisters(const CountedFunction &Function,
                                      bool RunsEveryBlock, Twins &Shared) {
  const Blocks &Code = Function.Code;
  if (hasCycleThatIsNoLoop(Code))
    return std::nullopt;
  std::vector<Tally> Marked;
  for (const auto [Block, Worth] : enumerate(Function.Worth))
    if (!Worth.empty())
      Marked.push_back({{.At = Code[Block].Twin->getTerminator()}, Worth});
  std::optional<EdgeTallies> Moved =
      moveToEdges(Code.twin(), Marked, Shared.Analyses);
  if (!Moved)
    return std::nullopt;

  Planner Planned(Code);
  for (const auto &[When, Worth] : Moved->Tallies)
    Planned.add({Code.indexOf(When.At->getParent()),
                 When.Successor ? Increment::GoesTo : Increment::Always,
                 Code.indexOf(When.Successor)},
                Worth);
  for (const auto [Block, First] : Function.Votes) {
    Planned.add({Block, Increment::Visits},
                {{First + Divergence::VisitsAt, 1}});
    if (!Code[Block].Jump->Name.contains(".uni"))
      Planned.add({Block, Increment::Splits},
                  {{First + Divergence::SplitsAt, 1}});
  }
  if (!(Code.function().isKernel() && RunsEveryBlock) &&
      !Moved->PerCall.empty())
    Planned.add({}, std::exchange(Moved->PerCall, {}));
  return std::move(Planned).finish(std::move(Moved->PerCall));
}

} // namespace warpheat::ptx
