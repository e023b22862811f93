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
static constexpr size_t MostTerms = 6;

static bool hasLoop(const Function &F) {
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges;
  FindFunctionBackedges(F, BackEdges);
  return !BackEdges.empty();
}

bool UnsureCalls::contains(const Instruction &Step) {
  const auto *Call = dyn_cast<CallBase>(&Step);
  if (!Call || isa<InstrProfInstBase>(Call) ||
      (Call->willReturn() && Call->doesNotThrow()))
    return false;
  const Function *Callee = Call->getCalledFunction();
  if (!Callee || Callee->isDeclaration())
    return true;
  // A function that is met again while it is looked at is recursive.
  if (Callees.try_emplace(Callee, true).second) {
    const bool IsUnsure =
        hasLoop(*Callee) ||
        any_of(instructions(Callee),
               [&](const Instruction &Inner) { return contains(Inner); });
    Callees[Callee] = IsUnsure;
  }
  return Callees[Callee];
}

/// Returns the blocks that then start right after such a call.
static SmallVector<BasicBlock *> splitAfterCalls(Function &F,
                                                 UnsureCalls &Unsure) {
  SmallVector<CallBase *> Calls;
  for (Instruction &Step : instructions(F))
    if (Unsure.contains(Step))
      Calls.push_back(cast<CallBase>(&Step));
  SmallVector<BasicBlock *> Following;
  // Backwards, each split moves only a few instructions.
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
    // The jump must not pass for the next statement.
    Call->getNextNode()->setDebugLoc(Call->getDebugLoc());
  }
  return Following;
}

void TrueCounts::findClangsCounters(const DominatorTree &Dominators) {
  for (const Instruction &Step : instructions(F))
    if (const auto *Increment = dyn_cast<InstrProfIncrementInst>(&Step)) {
      const unsigned Number = Increment->getIndex()->getZExtValue();
      Increments[Number] = Increment;
      // That of `do ... while (0)` is there, and never runs.
      if (!isa<InstrProfIncrementInstStep>(Increment) &&
          Dominators.isReachableFromEntry(Step.getParent()))
        Clangs.try_emplace(Step.getParent(), Number);
    }
}

TrueCounts::TrueCounts(Function &F, FunctionMapping &Mapping,
                       UnsureCalls &Unsure)
    : F(F), Mapping(Mapping), Model(*firstIncrement(F)),
      NumClangs(Model.getNumCounters()->getZExtValue()),
      Assumed(Clangs, Loops, /*AsClangDoes=*/true),
      Actual(All, Loops, /*AsClangDoes=*/false) {
  SmallVector<BasicBlock *> Recounted = splitAfterCalls(F, Unsure);
  const DominatorTree Dominators(F);
  Loops.analyze(Dominators);
  // The program may be stopped in a loop, too.
  for (const Loop *Next : Loops.getLoopsInPreorder())
    Next->getExitBlocks(Recounted);
  findClangsCounters(Dominators);
  All = Clangs;
  for (const BasicBlock *Block : Recounted)
    if (!All.contains(Block) && !Block->isEHPad())
      All[Block] = numberFor(*Block);
  for (const BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F)) {
    Actual.of(*Block);
    if (Assumed.of(*Block))
      Blocks.push_back(Block);
  }
  findIdentities();
}

/// Some counters tell nothing new, such as that of `for (;;)`. A count can then
/// be written in several ways, of which reduce chooses one.
void TrueCounts::findIdentities() {
  for (const BasicBlock *Block : Blocks) {
    const std::optional<CounterSum> Edges =
        Clangs.contains(Block) ? Assumed.into(*Block) : std::nullopt;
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
  return NumClangs + Planned.insert(&Block);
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
      Sum && Sum->size() <= MostTerms)
    return std::move(*Sum);
  return {{numberFor(Block), 1}};
}

CounterSum TrueCounts::missingFrom(Counter Count) const {
  CounterSum Terms = termsOf(Count);
  std::erase_if(Terms, [&](const auto &Term) {
    return Term.first >= NumClangs || Increments.contains(Term.first);
  });
  return Terms;
}

const BasicBlock *TrueCounts::decisionFor(unsigned Counter) const {
  const InstrProfIncrementInst *Increment = Increments.lookup(Counter);
  if (!Increment)
    return nullptr;
  if (isa<InstrProfIncrementInstStep>(Increment))
    return Increment->getParent();
  const BasicBlock *Before = Increment->getParent()->getUniquePredecessor();
  return Before && !Before->getUniqueSuccessor() &&
                 !isa<InvokeInst>(Before->getTerminator()) &&
                 Clangs.lookup(Increment->getParent()) == Counter
             ? Before
             : nullptr;
}

const BasicBlock *TrueCounts::findDecision(Counter Way) const {
  const BasicBlock *Found = nullptr;
  for (const auto &[Number, Weight] : termsOf(Way)) {
    const BasicBlock *Block = decisionFor(Number);
    if (Weight != 1 || !Block || (Found && Block != Found))
      return nullptr;
    Found = Block;
  }
  return Found;
}

unsigned TrueCounts::place(unsigned Counter) {
  if (Counter < NumClangs)
    return Counter;
  const auto [Entry, IsNew] =
      Placed.try_emplace(Counter, NumClangs + Placed.size());
  if (IsNew) {
    auto *Block = const_cast<BasicBlock *>(Planned[Counter - NumClangs]);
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
  for (Instruction &Step : instructions(F))
    if (auto *Increment = dyn_cast<InstrProfIncrementInst>(&Step))
      Increment->setArgOperand(
          2, ConstantInt::get(Model.getNumCounters()->getType(),
                              NumClangs + Placed.size()));
}

} // namespace warpheat
