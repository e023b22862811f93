// Where Clang's mapping of a function is wrong, the function gets a new one,
// from the source positions in its code. A region is the part of one line that
// one basic block has, and a branch is a condition with a position of its own.
// Their counters follow Clang's, which stay for profile use.
//
// Clang's scaffolding is left out by where it claims to be: on a directive, in
// the header of an OpenMP loop, or at a position that the code before it had
// already.

#include "passes/count/NewMapping.h"

#include "passes/target/GpuTarget.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace llvm::coverage;

namespace warpheat {
namespace {

using Region = CounterMappingRegion;

class Remapper {
public:
  Remapper(Function &F, InstrProfIncrementInst &Model,
           const SourceLines &Source)
      : F(F), Model(Model), Source(Source), Dominators(F),
        NumCounters(Model.getNumCounters()->getZExtValue()) {}

  void run(FunctionMapping &Mapping);

private:
  std::optional<LineColPair> placeOf(const Value &Made) const;
  Counter count(Instruction &Before, Value *Holds = nullptr);
  Counter countOf(BasicBlock &Block);
  void addPieces();
  SmallVector<SelectInst *> findChoices() const;
  void addBranches(Instruction &Branch);
  void keepDecision(const Region &Decision);

  Function &F;
  InstrProfIncrementInst &Model;
  const SourceLines &Source;
  const DominatorTree Dominators;
  unsigned NumCounters;

  std::vector<Region> Old;
  std::vector<Region> New;
  std::map<LineColPair, SmallSetVector<BasicBlock *, 2>> Blocks;
  DenseMap<BasicBlock *, Counter> Counted;
};

} // namespace

std::optional<LineColPair> Remapper::placeOf(const Value &Made) const {
  const auto *Step = dyn_cast<Instruction>(&Made);
  const DILocation *Where = Step ? Step->getDebugLoc().get() : nullptr;
  if (!Where || Where->getFile() != F.getSubprogram()->getFile() ||
      Where->getLine() < Old.front().LineStart || isa<PHINode>(Step))
    return std::nullopt;
  const StringRef There =
      Source[Where->getLine()].substr(Where->getColumn() - 1);
  // Of the jumps, only these are statements.
  if (There.empty() || startsWithAny(There, {" ", "}"}) ||
      (Step->isTerminator() &&
       !startsWithAny(There, {"break", "continue", "goto", "return"})))
    return std::nullopt;
  return LineColPair(Where->getLine(), Where->getColumn());
}

Counter Remapper::count(Instruction &Before, Value *Holds) {
  IRBuilder<> B(&Before);
  B.SetCurrentDebugLocation(Model.getDebugLoc());
  B.CreateIntrinsic(
      Intrinsic::instrprof_increment_step, {},
      {Model.getArgOperand(0), Model.getHash(), Model.getNumCounters(),
       B.getInt32(NumCounters),
       B.CreateZExt(Holds ? Holds : B.getTrue(), B.getInt64Ty())});
  return Counter::getCounter(NumCounters++);
}

Counter Remapper::countOf(BasicBlock &Block) {
  if (!Counted.contains(&Block))
    Counted[&Block] = count(*Block.getFirstNonPHIOrDbgOrAlloca());
  return Counted[&Block];
}

void Remapper::addPieces() {
  BasicBlock *Last = nullptr;
  for (const auto &[Place, Having] : Blocks) {
    BasicBlock *First = Having.front();
    for (BasicBlock *Other : Having)
      First = Dominators.dominates(Other, First) ? Other : First;
    const auto [Line, Column] = Place;
    const bool StartsLine = New.empty() || New.back().LineStart != Line;
    if (std::exchange(Last, First) == First && !StartsLine)
      continue;
    if (!StartsLine)
      New.back().ColumnEnd = Column;
    const StringRef Text = Source[Line];
    New.push_back(Region::makeRegion(
        countOf(*First), 0, Line,
        StartsLine ? Text.size() - Text.ltrim().size() + 1 : Column, Line,
        Text.size() + 1));
  }
}

/// Clang needs no branch for `?:` between two constants.
SmallVector<SelectInst *> Remapper::findChoices() const {
  SmallVector<SelectInst *> Choices;
  for (Instruction &Step : instructions(F))
    if (auto *Choice = dyn_cast<SelectInst>(&Step);
        Choice && Choice->getCondition()->getType()->isIntegerTy() &&
        Dominators.isReachableFromEntry(Step.getParent()))
      if (const auto Place = placeOf(*Choice->getCondition());
          Place && Source[Place->first].substr(Place->second).contains('?'))
        Choices.push_back(Choice);
  return Choices;
}

void Remapper::addBranches(Instruction &Branch) {
  Value &Condition = *Branch.getOperand(0);
  const std::optional<LineColPair> Place = placeOf(Condition);
  if (!Place || Blocks.at(*Place).size() != 1)
    return;
  auto Add = [&](Counter True, Counter False) {
    New.push_back(Region::makeBranchRegion(True, False, 0, Place->first,
                                           Place->second, Place->first,
                                           Place->second + 1));
  };
  IRBuilder<> B(&Branch);
  auto *Switch = dyn_cast<SwitchInst>(&Branch);
  if (!Switch) {
    const Counter True = count(Branch, &Condition);
    return Add(True, count(Branch, B.CreateNot(&Condition)));
  }
  // As in Clang, each case is a branch with one way.
  Value *IsDefault = B.getTrue();
  for (const auto Case : Switch->cases()) {
    Value *IsIt = B.CreateICmpEQ(&Condition, Case.getCaseValue());
    IsDefault = B.CreateAnd(B.CreateNot(IsIt), IsDefault);
    Add(count(Branch, IsIt), Counter::getZero());
    // Or the report would take them for one.
    New.back().ColumnEnd += Case.getCaseIndex() + 1;
  }
  Add(count(Branch, IsDefault), Counter::getZero());
}

static bool holds(const Region &Outer, const Region &Inner) {
  return Outer.FileID == Inner.FileID && Outer.startLoc() <= Inner.startLoc() &&
         Inner.endLoc() <= Outer.endLoc();
}

/// Clang's record of the conditions that were tried is right. It stays, if each
/// condition has one new branch to take its counts from.
void Remapper::keepDecision(const Region &Decision) {
  SmallVector<std::pair<Region *, Region>> Conditions;
  for (const Region &Condition : Old) {
    if (Condition.Kind != Region::MCDCBranchRegion ||
        !holds(Decision, Condition))
      continue;
    auto IsIt = [&](const Region &Own) {
      return Own.Kind == Region::BranchRegion && holds(Condition, Own);
    };
    if (count_if(New, IsIt) == 1)
      Conditions.emplace_back(&*find_if(New, IsIt), Condition);
  }
  if (Conditions.size() != Decision.getDecisionParams().NumConditions)
    return;
  for (auto &[Own, Condition] : Conditions) {
    Condition.Count = Own->Count;
    Condition.FalseCount = Own->FalseCount;
    *Own = Condition;
  }
  New.push_back(Decision);
}

void Remapper::run(FunctionMapping &Mapping) {
  Old = Mapping.Regions;
  for (Instruction &Step : instructions(F))
    if (const auto Place = placeOf(Step);
        Place && Dominators.isReachableFromEntry(Step.getParent()))
      Blocks[*Place].insert(Step.getParent());
  addPieces();
  for (BasicBlock &Block : F)
    if (Instruction *Last = Block.getTerminator();
        isa<BranchInst, SwitchInst>(Last) && Last->getNumSuccessors() > 1 &&
        Dominators.isReachableFromEntry(&Block))
      addBranches(*Last);
  for (SelectInst *Choice : findChoices())
    addBranches(*Choice);
  for (const Region &Decision : Old)
    if (Decision.Kind == Region::MCDCDecisionRegion)
      keepDecision(Decision);

  IRBuilder<> B(F.getContext());
  for (Instruction &Step : make_early_inc_range(instructions(F))) {
    auto *Increment = dyn_cast<InstrProfIncrementInst>(&Step);
    if (Increment && Increment->getIndex()->isZero() && Increment != &Model)
      Increment->eraseFromParent();
    else if (Increment)
      Increment->setArgOperand(2, B.getInt32(NumCounters));
  }
  Mapping = {.Files = {Mapping.Files.front()}, .Regions = std::move(New)};
}

void mapAnew(Function &F, FunctionMapping &Mapping, const SourceLines &Source) {
  Remapper(F, *firstIncrement(F), Source).run(Mapping);
}

} // namespace warpheat
