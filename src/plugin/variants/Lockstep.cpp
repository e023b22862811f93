// Doing several threads' work one after another gains little, since each waits
// for its own loads. The gain comes from having all of their loads in flight:
//
//   if (i < n)              if ((i0 < n) != (i1 < n)) goto one_by_one;
//     y[i] += x[i];    ->   if (i0 < n) {
//                             x0 = x[i0]; x1 = x[i1]; y0 = y[i0]; y1 = y[i1];
//                             y[i0] = y0 + x0; y[i1] = y1 + x1;
//                           }
//
// That needs no proof about addresses. Each thread's own order is kept, and
// this is one of the orders in which the GPU might have run them; it is how a
// warp does. What is the same for all of them, such as a loop's counter or a
// load through it, is done once.

#include "plugin/variants/Lockstep.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

#include <deque>

using namespace llvm;

namespace warpheat {

/// What each thread must have, or do, for itself.
static SetVector<Value *> findVarying(Function &Body, Value &Own) {
  SetVector<Value *> Varying;
  Varying.insert(&Own);
  for (Instruction &Step : instructions(Body))
    if (isa<AllocaInst>(Step) ||
        (Step.mayHaveSideEffects() && !Step.isTerminator()))
      Varying.insert(&Step);
  for (size_t I = 0; I < Varying.size(); ++I)
    Varying.insert_range(Varying[I]->users());
  return Varying;
}

/// True unless starting the thread again would undo it.
static bool isLasting(const Instruction &Step) {
  const Value *Written = getLoadStorePointerOperand(&Step);
  if (const auto *Fill = dyn_cast<MemIntrinsic>(&Step))
    Written = Fill->getDest();
  return Step.mayHaveSideEffects() && !isAssumeLikeIntrinsic(&Step) &&
         !(Written && isa<AllocaInst>(getUnderlyingObject(Written)));
}

static bool mayPartAfterChange(ArrayRef<BasicBlock *> Blocks,
                               const SetVector<Value *> &Varying) {
  df_iterator_default_set<BasicBlock *> Seen;
  for (BasicBlock *Block : Blocks)
    if (any_of(*Block, isLasting))
      for (BasicBlock *Later : depth_first_ext(Block, Seen))
        if (Varying.contains(Later->getTerminator()))
          return true;
  return false;
}

/// A branch's or a switch's condition is its first operand.
static void leaveUnlessAgreed(Instruction &Branch, ArrayRef<Value *> Conditions,
                              BasicBlock &Apart) {
  BasicBlock *Before = Branch.getParent();
  BasicBlock *Together = Before->splitBasicBlock(&Branch);
  Before->getTerminator()->eraseFromParent();
  IRBuilder<> B(Before);
  Value *Agreed = B.getTrue();
  for (Value *Condition : Conditions.drop_front())
    Agreed = B.CreateAnd(B.CreateICmpEQ(Condition, Conditions.front()), Agreed);
  B.CreateCondBr(Agreed, Together, &Apart,
                 MDBuilder(B.getContext()).createLikelyBranchWeights());
}

namespace {

class Copier {
public:
  Copier(const SetVector<Value *> &Varying, size_t NumThreads)
      : Varying(Varying), Maps(NumThreads) {}

  void copy(Instruction &Step, BasicBlock &Into, BasicBlock::iterator Before) {
    const bool ForEach = Varying.contains(&Step) && !Step.isTerminator();
    Instruction *Made = nullptr;
    for (ValueToValueMapTy &Map : Maps) {
      if (ForEach || !Made) {
        Made = Step.clone();
        Made->insertInto(&Into, Before);
        Copies.emplace_back(Made, &Map);
      }
      Map[&Step] = Made;
    }
  }

  void copy(BasicBlock &Block) {
    auto *Made = BasicBlock::Create(Block.getContext(), "", Block.getParent());
    for (ValueToValueMapTy &Map : Maps)
      Map[&Block] = Made;
    for (Instruction &Step : Block)
      copy(Step, *Made, Made->end());
  }

  void connect() {
    for (const auto &[Made, Map] : Copies)
      RemapInstruction(Made, *Map,
                       RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
  }

  SmallVector<Value *> copiesOf(Value *Original) const {
    SmallVector<Value *> Found;
    for (const ValueToValueMapTy &Map : Maps)
      Found.push_back(Map.lookup(Original));
    return Found;
  }

  const SetVector<Value *> &Varying;
  /// For each thread.
  std::deque<ValueToValueMapTy> Maps;

private:
  SmallVector<std::pair<Instruction *, ValueToValueMapTy *>> Copies;
};

} // namespace

BasicBlock *runInLockstep(BasicBlock &Start, Value &Own,
                          ArrayRef<Value *> Indices, BasicBlock &Apart) {
  const SetVector<Value *> Varying = findVarying(*Start.getParent(), Own);
  const SmallVector<BasicBlock *> Blocks(depth_first(&Start));
  if (mayPartAfterChange(Blocks, Varying))
    return nullptr;

  Copier Threads(Varying, Indices.size());
  for (auto [Map, Index] : zip_equal(Threads.Maps, Indices))
    Map[&Own] = Index;
  BasicBlock &Entry = Start.getParent()->getEntryBlock();
  for (Instruction &Step : Entry)
    if (isa<AllocaInst>(Step))
      Threads.copy(Step, Entry, Entry.begin());
  for (BasicBlock *Block : Blocks)
    Threads.copy(*Block);
  Threads.connect();

  for (BasicBlock *Block : Blocks)
    if (Instruction *Branch = Block->getTerminator(); Varying.contains(Branch))
      leaveUnlessAgreed(*cast<Instruction>(Threads.copiesOf(Branch).front()),
                        Threads.copiesOf(Branch->getOperand(0)), Apart);
  return cast<BasicBlock>(Threads.copiesOf(&Start).front());
}

} // namespace warpheat
