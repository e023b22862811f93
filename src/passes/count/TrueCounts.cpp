#include "passes/count/TrueCounts.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using coverage::Counter;
using coverage::CounterExpression;

namespace warpheat {

/// A block whose sum is longer gets a counter, to keep the mapping small.
static constexpr size_t MaxTerms = 6;

static bool hasLoop(const Function &F) {
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges;
  FindFunctionBackedges(F, BackEdges);
  return !BackEdges.empty();
}

bool UnreliableCalls::contains(const Instruction &Inst) {
  const auto *Call = dyn_cast<CallBase>(&Inst);
  if (!Call || isa<InstrProfInstBase>(Call) ||
      (Call->willReturn() && Call->doesNotThrow()))
    return false;
  const Function *Callee = Call->getCalledFunction();
  if (!Callee || Callee->isDeclaration())
    return true;
  // The entry starts as true, so that a recursive function is unreliable.
  if (Callees.try_emplace(Callee, true).second) {
    const bool IsUnreliable =
        hasLoop(*Callee) ||
        any_of(instructions(Callee),
               [&](const Instruction &Inner) { return contains(Inner); });
    Callees[Callee] = IsUnreliable;
  }
  return Callees[Callee];
}

/// Splits blocks after each unreliable call, and returns the blocks that follow
/// the calls.
static SmallVector<BasicBlock *> splitAfterCalls(Function &F,
                                                 UnreliableCalls &Unreliable) {
  SmallVector<CallBase *> Calls;
  for (Instruction &Inst : instructions(F))
    if (Unreliable.contains(Inst))
      Calls.push_back(cast<CallBase>(&Inst));
  SmallVector<BasicBlock *> Following;
  // In reverse order, each split moves only a few instructions.
  for (CallBase *Call : reverse(Calls)) {
    if (Call->doesNotReturn() || Call->isMustTailCall() ||
        isa<CallBrInst>(Call))
      continue;
    if (auto *Invoke = dyn_cast<InvokeInst>(Call)) {
      Following.push_back(Invoke->getNormalDest());
      continue;
    }
    Following.push_back(
        Call->getParent()->splitBasicBlock(Call->getNextNode()));
    // The new branch must not have the location of the next statement.
    Call->getNextNode()->setDebugLoc(Call->getDebugLoc());
  }
  return Following;
}

void TrueCounts::findClangsCounters(const DominatorTree &Dominators) {
  for (const Instruction &Inst : instructions(F))
    if (const auto *Increment = dyn_cast<InstrProfIncrementInst>(&Inst)) {
      const unsigned Number = Increment->getIndex()->getZExtValue();
      Increments[Number] = Increment;
      // The counter of `do ... while (0)` exists, but is unreachable.
      if (!isa<InstrProfIncrementInstStep>(Increment) &&
          Dominators.isReachableFromEntry(Inst.getParent()))
        ClangCounters.try_emplace(Inst.getParent(), Number);
    }
}

TrueCounts::TrueCounts(Function &F, FunctionMapping &Mapping,
                       UnreliableCalls &Unreliable)
    : F(F), Mapping(Mapping), Model(*firstIncrement(F)),
      NumClangCounters(Model.getNumCounters()->getZExtValue()),
      Assumed(ClangCounters, Loops, /*MimicClang=*/true),
      Actual(AllCounters, Loops, /*MimicClang=*/false) {
  SmallVector<BasicBlock *> Recounted = splitAfterCalls(F, Unreliable);
  const DominatorTree Dominators(F);
  Loops.analyze(Dominators);
  // The program may be stopped in a loop, too.
  for (const Loop *L : Loops.getLoopsInPreorder())
    L->getExitBlocks(Recounted);
  findClangsCounters(Dominators);
  AllCounters = ClangCounters;
  for (const BasicBlock *Block : Recounted)
    if (!AllCounters.contains(Block) && !Block->isEHPad())
      AllCounters[Block] = numberFor(*Block);
  for (const BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F)) {
    Actual.of(*Block);
    if (Assumed.of(*Block))
      Blocks.push_back(Block);
  }
  findIdentities();
}

/// Finds the counters that other counters determine, such as the counter of
/// `for (;;)`. A count can then be written in several ways, and `reduce`
/// chooses one.
void TrueCounts::findIdentities() {
  for (const BasicBlock *Block : Blocks) {
    const std::optional<CounterSum> Edges =
        ClangCounters.contains(Block) ? Assumed.into(*Block) : std::nullopt;
    if (!Edges)
      continue;
    const CounterSum Zero = plus(reduce(*Edges), assumed(*Block), -1);
    if (!Zero.empty() && std::abs(Zero.back().second) == 1)
      Identities.emplace_back(
          Zero.back().first,
          plus({{Zero.back().first, 1}}, Zero, -Zero.back().second));
  }
}

CounterSum TrueCounts::reduce(CounterSum Sum) const {
  for (const auto &[Number, Value] : Identities)
    Sum = substitute(std::move(Sum), Number, Value);
  return Sum;
}

unsigned TrueCounts::numberFor(const BasicBlock &Block) {
  return NumClangCounters + Planned.insert(&Block);
}

CounterSum TrueCounts::termsOf(Counter Count) const {
  CounterSum Sum;
  SmallVector<std::pair<Counter, int>> Open = {{Count, 1}};
  while (!Open.empty()) {
    const auto [Next, Weight] = Open.pop_back_val();
    if (Next.isExpression()) {
      const auto &[Kind, Left, Right] =
          Mapping.Expressions[Next.getExpressionID()];
      Open.emplace_back(Left, Weight);
      Open.emplace_back(Right,
                        Kind == CounterExpression::Add ? Weight : -Weight);
    } else if (!Next.isZero()) {
      Sum.emplace_back(Next.getCounterID(), Weight);
    }
  }
  return collect(std::move(Sum));
}

CounterSum TrueCounts::assumed(Counter Count) {
  CounterSum Sum;
  for (const auto &[Number, Weight] : termsOf(Count)) {
    const InstrProfIncrementInst *Increment = Increments.lookup(Number);
    if (isa_and_present<InstrProfIncrementInstStep>(Increment))
      Sum.emplace_back(Number, Weight);
    else if (Increment)
      for (const auto &[Inner, Times] :
           Assumed.of(*Increment->getParent()).value_or(CounterSum()))
        Sum.emplace_back(Inner, Weight * Times);
  }
  return reduce(collect(std::move(Sum)));
}

CounterSum TrueCounts::assumed(const BasicBlock &Block) {
  return reduce(Assumed.of(Block).value_or(CounterSum()));
}

CounterSum TrueCounts::actual(const BasicBlock &Block) {
  if (std::optional<CounterSum> Sum = Actual.of(Block);
      Sum && Sum->size() <= MaxTerms)
    return std::move(*Sum);
  return {{numberFor(Block), 1}};
}

CounterSum TrueCounts::missingFrom(Counter Count) const {
  CounterSum Terms = termsOf(Count);
  std::erase_if(Terms, [&](const auto &Term) {
    return Term.first >= NumClangCounters || Increments.contains(Term.first);
  });
  return Terms;
}

const BasicBlock *TrueCounts::decisionFor(unsigned Counter) const {
  const InstrProfIncrementInst *Increment = Increments.lookup(Counter);
  if (!Increment)
    return nullptr;
  if (isa<InstrProfIncrementInstStep>(Increment))
    return Increment->getParent();
  const BasicBlock *Predecessor =
      Increment->getParent()->getUniquePredecessor();
  return Predecessor && !Predecessor->getUniqueSuccessor() &&
                 !isa<InvokeInst>(Predecessor->getTerminator()) &&
                 ClangCounters.lookup(Increment->getParent()) == Counter
             ? Predecessor
             : nullptr;
}

const BasicBlock *TrueCounts::findDecision(Counter Count) const {
  const BasicBlock *Decision = nullptr;
  for (const auto &[Number, Weight] : termsOf(Count)) {
    const BasicBlock *Block = decisionFor(Number);
    if (Weight != 1 || !Block || (Decision && Block != Decision))
      return nullptr;
    Decision = Block;
  }
  return Decision;
}

unsigned TrueCounts::place(unsigned Counter) {
  if (Counter < NumClangCounters)
    return Counter;
  const auto [Entry, IsNew] =
      Placed.try_emplace(Counter, NumClangCounters + Placed.size());
  if (IsNew) {
    auto *Block = const_cast<BasicBlock *>(Planned[Counter - NumClangCounters]);
    IRBuilder<> B(Block, Block->getFirstNonPHIOrDbgOrAlloca());
    auto *Increment = cast<CallInst>(B.Insert(Model.clone()));
    Increment->setArgOperand(3, B.getInt32(Entry->second));
    Increment->setDebugLoc(Model.getDebugLoc());
  }
  return Entry->second;
}

Counter TrueCounts::use(const CounterSum &Sum) {
  Counter Total;
  for (const auto &[Number, Weight] : Sum)
    for (int I = 0; I < std::abs(Weight); ++I) {
      const Counter Term = Counter::getCounter(place(Number));
      if (Total.isZero() && Weight > 0) {
        Total = Term;
        continue;
      }
      Mapping.Expressions.emplace_back(Weight > 0 ? CounterExpression::Add
                                                  : CounterExpression::Subtract,
                                       Total, Term);
      Total = Counter::getExpression(Mapping.Expressions.size() - 1);
    }
  return Total;
}

void TrueCounts::finish() {
  for (Instruction &Inst : instructions(F))
    if (auto *Increment = dyn_cast<InstrProfIncrementInst>(&Inst))
      Increment->setArgOperand(
          2, ConstantInt::get(Model.getNumCounters()->getType(),
                              NumClangCounters + Placed.size()));
}

} // namespace warpheat
