// A block's count is its counter or, if it has none, the sum of its incoming
// edges. All but one of a branch's edges have a counter at their end, and the
// last gets the remainder.
//
// Clang also emits branches that the source does not show, and gives them no
// counters. Where they only skip some code, as `delete` does for null, an
// unknown stands for the edge, and cancels out where the paths join. The other
// kind ends a scope: each jump out of it stores a number, runs the shared
// destructors, and switches on that number. Such an edge runs as often as the
// stores of its number.

#include "passes/count/BlockCounts.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/CFG.h"

using namespace llvm;

namespace warpheat {

static constexpr unsigned FirstUnknown = 1U << 30;

static void append(CounterSum &Sum, unsigned Number, int Weight) {
  if (Sum.empty() || Sum.back().first != Number)
    Sum.emplace_back(Number, 0);
  Sum.back().second += Weight;
  if (Sum.back().second == 0)
    Sum.pop_back();
}

CounterSum collect(CounterSum Terms) {
  std::ranges::sort(Terms);
  return plus({}, Terms);
}

CounterSum plus(const CounterSum &Left, const CounterSum &Right, int Weight) {
  CounterSum Sum;
  Sum.reserve(std::max(Left.size(), Right.size()) + 1);
  const auto *Next = Left.data();
  const auto *End = Next + Left.size();
  for (const auto &[Number, Times] : Right) {
    for (; Next != End && Next->first <= Number; ++Next)
      Sum.push_back(*Next);
    append(Sum, Number, Weight * Times);
  }
  Sum.insert(Sum.end(), Next, End);
  return Sum;
}

CounterSum substitute(CounterSum Sum, unsigned Number,
                      const CounterSum &Value) {
  const auto Term = lower_bound(Sum, std::pair(Number, INT_MIN));
  if (Term == Sum.end() || Term->first != Number)
    return Sum;
  const int Weight = Term->second;
  Sum.erase(Term);
  return plus(Sum, Value, Weight);
}

static bool hasOneNormalSuccessor(const BasicBlock &Block) {
  return isa<InvokeInst>(Block.getTerminator()) || Block.getUniqueSuccessor();
}

bool BlockCounts::isCountedSuccessor(const BasicBlock &To) const {
  return Counted.contains(&To) && To.getUniquePredecessor();
}

/// Returns the variable that the block switches on, if it ends a scope.
const Value *BlockCounts::cleanupSlotOf(const BasicBlock &Block) const {
  const auto *Switch = dyn_cast<SwitchInst>(Block.getTerminator());
  const auto *Load =
      Switch ? dyn_cast<LoadInst>(Switch->getCondition()) : nullptr;
  auto HoldsNumbers = [](const User *Access) {
    const auto *Store = dyn_cast<StoreInst>(Access);
    return isa<LoadInst>(Access) ||
           (Store && isa<ConstantInt>(Store->getValueOperand()));
  };
  auto IsCounted = [&](const BasicBlock *To) {
    return isCountedSuccessor(*To);
  };
  const Value *Slot = Load ? Load->getPointerOperand() : nullptr;
  return Slot && isa<AllocaInst>(Slot->stripPointerCasts()) &&
                 all_of(Slot->users(), HoldsNumbers) &&
                 (!MimicClang || none_of(successors(&Block), IsCounted))
             ? Slot
             : nullptr;
}

static const Value *lastStored(const BasicBlock &Block, const Value *Slot) {
  for (const Instruction &Inst : reverse(Block))
    if (const auto *Store = dyn_cast<StoreInst>(&Inst);
        Store && Store->getPointerOperand() == Slot)
      return Store->getValueOperand();
  return nullptr;
}

std::optional<CounterSum> BlockCounts::ofCleanupCase(const SwitchInst &Switch,
                                                     const ConstantInt &Case) {
  const Value *Slot = cleanupSlotOf(*Switch.getParent());
  CounterSum Total;
  SmallSetVector<const BasicBlock *, 8> Reaching;
  Reaching.insert(Switch.getParent());
  for (size_t I = 0; I < Reaching.size(); ++I) {
    const BasicBlock *Block = Reaching[I];
    const Value *Stored = lastStored(*Block, Slot);
    if (Stored == &Case) {
      const std::optional<CounterSum> Count = solve(*Block);
      if (!Count)
        return std::nullopt;
      Total = plus(Total, *Count);
    }
    if (Stored)
      continue;
    for (const BasicBlock *Predecessor : predecessors(Block))
      if (cleanupSlotOf(*Predecessor) != Slot ||
          cast<SwitchInst>(Predecessor->getTerminator())
                  ->findCaseValue(&Case)
                  ->getCaseSuccessor() == Block)
        Reaching.insert(Predecessor);
  }
  return Total;
}

/// Returns the successor that takes what the others leave. A loop's exit is
/// preferred, since the loop's own count depends on the other edges.
const BasicBlock *BlockCounts::findRemainder(const BasicBlock &From) const {
  const Loop *Enclosing = Loops.getLoopFor(&From);
  const BasicBlock *Remainder = nullptr;
  for (const BasicBlock *To : successors(&From)) {
    if (isCountedSuccessor(*To))
      continue;
    // In a cleanup switch, the first successor is the default.
    if (cleanupSlotOf(From) || (Enclosing && !Enclosing->contains(To)))
      return To;
    Remainder = To;
  }
  return Remainder;
}

/// Returns the count of a branch's edge, which must not be the remainder.
std::optional<CounterSum> BlockCounts::ofDirectEdge(const BasicBlock &From,
                                                    const BasicBlock &To) {
  if (isCountedSuccessor(To))
    return CounterSum{{Counted.at(&To), 1}};
  if (!cleanupSlotOf(From)) {
    const unsigned Next = FirstUnknown + Unknowns.size();
    return CounterSum{
        {Unknowns.try_emplace({&From, &To}, Next).first->second, 1}};
  }
  const auto &Switch = cast<SwitchInst>(*From.getTerminator());
  CounterSum Total;
  for (const auto Case : Switch.cases()) {
    if (Case.getCaseSuccessor() != &To)
      continue;
    const std::optional<CounterSum> Count =
        ofCleanupCase(Switch, *Case.getCaseValue());
    if (!Count)
      return std::nullopt;
    Total = plus(Total, *Count);
  }
  return Total;
}

static bool neverReturns(const Instruction &Inst) {
  const auto *Call = dyn_cast<CallBase>(&Inst);
  return Call && Call->doesNotReturn();
}

std::optional<CounterSum> BlockCounts::ofEdge(const BasicBlock &From,
                                              const BasicBlock &To) {
  if (any_of(From, neverReturns))
    return CounterSum();
  if (hasOneNormalSuccessor(From))
    return solve(From);
  if (&To != findRemainder(From))
    return ofDirectEdge(From, To);
  std::optional<CounterSum> Rest = solve(From);
  for (const BasicBlock *Other :
       SmallSetVector<const BasicBlock *, 4>(from_range, successors(&From))) {
    if (Other == &To)
      continue;
    const std::optional<CounterSum> Taken = ofDirectEdge(From, *Other);
    if (!Rest || !Taken)
      return std::nullopt;
    Rest = plus(*Rest, *Taken, -1);
  }
  return Rest;
}

std::optional<CounterSum> BlockCounts::computeCount(const BasicBlock &Block) {
  if (const auto Entry = Counted.find(&Block); Entry != Counted.end()) {
    const BasicBlock *Predecessor = Block.getUniquePredecessor();
    const std::optional<CounterSum> Inherited =
        MimicClang && Predecessor && hasOneNormalSuccessor(*Predecessor)
            ? of(*Predecessor)
            : std::nullopt;
    return Inherited.value_or(CounterSum{{Entry->second, 1}});
  }
  return ofEdgesTo(Block);
}

std::optional<CounterSum> BlockCounts::ofEdgesTo(const BasicBlock &Block) {
  if (Block.isEHPad() || Block.isEntryBlock())
    return std::nullopt;
  CounterSum Total;
  for (const BasicBlock *Predecessor : SmallSetVector<const BasicBlock *, 4>(
           from_range, predecessors(&Block))) {
    const std::optional<CounterSum> Count = ofEdge(*Predecessor, Block);
    if (!Count)
      return std::nullopt;
    Total = plus(Total, *Count);
  }
  return Total;
}

/// Returns the block's count, which may contain unknowns. Returns nothing for a
/// block whose count depends on itself.
std::optional<CounterSum> BlockCounts::solve(const BasicBlock &Block) {
  if (Solved.try_emplace(&Block).second) {
    std::optional<CounterSum> Count = computeCount(Block);
    Solved[&Block] = std::move(Count);
  }
  return Solved[&Block];
}

static std::optional<CounterSum> ifKnown(std::optional<CounterSum> Count) {
  if (Count && !Count->empty() && Count->back().first >= FirstUnknown)
    return std::nullopt;
  return Count;
}

std::optional<CounterSum> BlockCounts::of(const BasicBlock &Block) {
  return ifKnown(solve(Block));
}

std::optional<CounterSum> BlockCounts::into(const BasicBlock &Block) {
  return ifKnown(ofEdgesTo(Block));
}

} // namespace warpheat
