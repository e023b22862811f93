// Where Clang's mapping of a function is wrong, the function gets a new one,
// from the source positions in its code. A region is the part of one line that
// one basic block has, and a branch is a condition with a position of its own.
// The new counters are numbered after Clang's, which stay for profile use.
//
// Clang's own helper code is recognized by its debug location, and left out. It
// is on a directive, in the header of an OpenMP loop, or at a position that
// earlier code already had.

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
  std::optional<LineColPair> sourcePosition(const Value &V) const;
  Counter count(Instruction &Before, Value *Condition = nullptr);
  Counter countOf(BasicBlock &Block);
  void addCodeRegions();
  SmallVector<SelectInst *> findTernaries() const;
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

std::optional<LineColPair> Remapper::sourcePosition(const Value &V) const {
  const auto *Inst = dyn_cast<Instruction>(&V);
  const DILocation *Loc = Inst ? Inst->getDebugLoc().get() : nullptr;
  if (!Loc || Loc->getFile() != F.getSubprogram()->getFile() ||
      Loc->getLine() < Old.front().LineStart || isa<PHINode>(Inst))
    return std::nullopt;
  const StringRef Text = Source[Loc->getLine()].substr(Loc->getColumn() - 1);
  // A terminator counts only if the source has a jump statement there.
  if (Text.empty() || startsWithAny(Text, {" ", "}"}) ||
      (Inst->isTerminator() &&
       !startsWithAny(Text, {"break", "continue", "goto", "return"})))
    return std::nullopt;
  return LineColPair(Loc->getLine(), Loc->getColumn());
}

Counter Remapper::count(Instruction &Before, Value *Condition) {
  IRBuilder<> B(&Before);
  B.SetCurrentDebugLocation(Model.getDebugLoc());
  B.CreateIntrinsic(
      Intrinsic::instrprof_increment_step, {},
      {Model.getArgOperand(0), Model.getHash(), Model.getNumCounters(),
       B.getInt32(NumCounters),
       B.CreateZExt(Condition ? Condition : B.getTrue(), B.getInt64Ty())});
  return Counter::getCounter(NumCounters++);
}

Counter Remapper::countOf(BasicBlock &Block) {
  if (!Counted.contains(&Block))
    Counted[&Block] = count(*Block.getFirstNonPHIOrDbgOrAlloca());
  return Counted[&Block];
}

void Remapper::addCodeRegions() {
  BasicBlock *Last = nullptr;
  for (const auto &[Position, BlocksHere] : Blocks) {
    BasicBlock *First = BlocksHere.front();
    for (BasicBlock *Other : BlocksHere)
      First = Dominators.dominates(Other, First) ? Other : First;
    const auto [Line, Column] = Position;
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

/// Returns the selects that stand for `?:`. Clang emits a select, and no
/// branch, when both arms are constants.
SmallVector<SelectInst *> Remapper::findTernaries() const {
  SmallVector<SelectInst *> Selects;
  for (Instruction &Inst : instructions(F))
    if (auto *Select = dyn_cast<SelectInst>(&Inst);
        Select && Select->getCondition()->getType()->isIntegerTy() &&
        Dominators.isReachableFromEntry(Inst.getParent()))
      if (const auto Position = sourcePosition(*Select->getCondition());
          Position &&
          Source[Position->first].substr(Position->second).contains('?'))
        Selects.push_back(Select);
  return Selects;
}

void Remapper::addBranches(Instruction &Branch) {
  Value &Condition = *Branch.getOperand(0);
  const std::optional<LineColPair> Position = sourcePosition(Condition);
  if (!Position || Blocks.at(*Position).size() != 1)
    return;
  auto Add = [&](Counter True, Counter False) {
    New.push_back(Region::makeBranchRegion(True, False, 0, Position->first,
                                           Position->second, Position->first,
                                           Position->second + 1));
  };
  IRBuilder<> B(&Branch);
  auto *Switch = dyn_cast<SwitchInst>(&Branch);
  if (!Switch) {
    const Counter True = count(Branch, &Condition);
    return Add(True, count(Branch, B.CreateNot(&Condition)));
  }
  // As in Clang, each case is a branch that has only a true count.
  Value *IsDefault = B.getTrue();
  for (const auto Case : Switch->cases()) {
    Value *IsCase = B.CreateICmpEQ(&Condition, Case.getCaseValue());
    IsDefault = B.CreateAnd(B.CreateNot(IsCase), IsDefault);
    Add(count(Branch, IsCase), Counter::getZero());
    // Give each case its own range, or the report would merge the cases.
    New.back().ColumnEnd += Case.getCaseIndex() + 1;
  }
  Add(count(Branch, IsDefault), Counter::getZero());
}

static bool encloses(const Region &Outer, const Region &Inner) {
  return Outer.FileID == Inner.FileID && Outer.startLoc() <= Inner.startLoc() &&
         Inner.endLoc() <= Outer.endLoc();
}

/// Keeps one of Clang's MC/DC decisions, whose record of test vectors is
/// correct. Each condition must have exactly one new branch to get its counts
/// from.
void Remapper::keepDecision(const Region &Decision) {
  SmallVector<std::pair<Region *, Region>> Conditions;
  for (const Region &Condition : Old) {
    if (Condition.Kind != Region::MCDCBranchRegion ||
        !encloses(Decision, Condition))
      continue;
    auto IsInCondition = [&](const Region &Branch) {
      return Branch.Kind == Region::BranchRegion && encloses(Condition, Branch);
    };
    if (count_if(New, IsInCondition) == 1)
      Conditions.emplace_back(&*find_if(New, IsInCondition), Condition);
  }
  if (Conditions.size() != Decision.getDecisionParams().NumConditions)
    return;
  for (auto &[Branch, Condition] : Conditions) {
    Condition.Count = Branch->Count;
    Condition.FalseCount = Branch->FalseCount;
    *Branch = Condition;
  }
  New.push_back(Decision);
}

void Remapper::run(FunctionMapping &Mapping) {
  Old = Mapping.Regions;
  for (Instruction &Inst : instructions(F))
    if (const auto Position = sourcePosition(Inst);
        Position && Dominators.isReachableFromEntry(Inst.getParent()))
      Blocks[*Position].insert(Inst.getParent());
  addCodeRegions();
  for (BasicBlock &Block : F)
    if (Instruction *Last = Block.getTerminator();
        isa<BranchInst, SwitchInst>(Last) && Last->getNumSuccessors() > 1 &&
        Dominators.isReachableFromEntry(&Block))
      addBranches(*Last);
  for (SelectInst *Select : findTernaries())
    addBranches(*Select);
  for (const Region &Decision : Old)
    if (Decision.Kind == Region::MCDCDecisionRegion)
      keepDecision(Decision);

  IRBuilder<> B(F.getContext());
  for (Instruction &Inst : make_early_inc_range(instructions(F))) {
    auto *Increment = dyn_cast<InstrProfIncrementInst>(&Inst);
    if (Increment && Increment->getIndex()->isZero() && Increment != &Model)
      Increment->eraseFromParent();
    else if (Increment)
      Increment->setArgOperand(2, B.getInt32(NumCounters));
  }
  Mapping = {.Files = {Mapping.Files.front()}, .Regions = std::move(New)};
}

void rebuildMapping(Function &F, FunctionMapping &Mapping,
                    const SourceLines &Source) {
  Remapper(F, *firstIncrement(F), Source).run(Mapping);
}

} // namespace warpheat
