// A value varies among the threads if it is made from one that does, or is set
// on a detour, which only some of them may take.
//
// A branch on the indices alone, such as a bounds check, nearly always goes one
// way for all. If no loop is around it and nothing has been changed before it,
// they stay together after it, and start again in the rare case. Any other
// branch that varies begins a detour, which ends at the first block that all of
// its paths reach.

#include "passes/variants/Partings.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace warpheat {

using Blocks = ArrayRef<BasicBlock *>;

/// True unless starting the thread again would undo it.
static bool isLasting(const Instruction &Step) {
  const Value *Written = getLoadStorePointerOperand(&Step);
  if (const auto *Fill = dyn_cast<MemIntrinsic>(&Step))
    Written = Fill->getDest();
  return Step.mayHaveSideEffects() && !isAssumeLikeIntrinsic(&Step) &&
         !(Written && isa<AllocaInst>(getUnderlyingObject(Written)));
}

static void addUsers(SetVector<Value *> &Values) {
  for (size_t I = 0; I < Values.size(); ++I)
    Values.insert_range(Values[I]->users());
}

static DenseSet<BasicBlock *> findRestarts(const Ensemble &Threads,
                                           Blocks Code) {
  if (!Threads.OneByOne)
    return {};
  SetVector<Value *> ByIndex(from_range, make_first_range(Threads.Differences));
  addUsers(ByIndex);
  SetVector<Value *> ByData(from_range,
                            make_filter_range(ByIndex, [](const Value *Made) {
                              const auto *Step = dyn_cast<Instruction>(Made);
                              return Step && Step->mayReadFromMemory();
                            }));
  addUsers(ByData);

  SetVector<BasicBlock *> AfterChange;
  for (BasicBlock *Block : Code)
    if (any_of(*Block, isLasting))
      AfterChange.insert(Block);
  for (size_t I = 0; I < AfterChange.size(); ++I)
    AfterChange.insert_range(successors(AfterChange[I]));

  DenseSet<BasicBlock *> Restarts;
  for (auto Part = scc_begin(&Threads.Start); !Part.isAtEnd(); ++Part)
    if (BasicBlock *Block = (*Part).front();
        !Part.hasCycle() && !AfterChange.contains(Block) &&
        !ByData.contains(Block->getTerminator()))
      Restarts.insert(Block);
  return Restarts;
}

/// Returns the variables.
static DenseSet<Value *> moveToVariables(Blocks Code) {
  SmallVector<Instruction *> Outliving;
  SmallVector<PHINode *> Phis;
  for (BasicBlock *Block : Code) {
    append_range(Phis, make_pointer_range(Block->phis()));
    for (Instruction &Step : *Block)
      if (any_of(Step.users(), [&](const User *By) {
            return isa<PHINode>(By) ||
                   cast<Instruction>(By)->getParent() != Block;
          }))
        Outliving.push_back(&Step);
  }
  DenseSet<Value *> Variables;
  for (Instruction *Step : Outliving)
    Variables.insert(DemoteRegToStack(*Step));
  for (PHINode *Phi : Phis)
    Variables.insert(DemotePHIToStack(Phi));
  return Variables;
}

static Detour findDetour(BasicBlock &From, BasicBlock &Exit,
                         const PostDominatorTree &Joins) {
  // A path that traps reaches no block of the others.
  BasicBlock *Join = Joins.getNode(&From)->getIDom()->getBlock();
  if (!Join)
    Join = &Exit;
  SetVector<BasicBlock *> Reached(from_range, successors(&From));
  for (size_t I = 0; I < Reached.size(); ++I)
    if (Reached[I] != Join)
      Reached.insert_range(successors(Reached[I]));
  Reached.remove(Join);
  return {Reached.takeVector(), Join};
}

Partings Partings::of(const Ensemble &Threads, BasicBlock &Exit,
                      const GpuTarget &Target) {
  Function &Body = *Exit.getParent();
  const SmallVector<BasicBlock *> Code(depth_first(&Threads.Start));
  const DenseSet<BasicBlock *> Restarts = findRestarts(Threads, Code);
  Partings Found;
  SetVector<Value *> &Varying = Found.Varying;
  Varying.insert_range(make_first_range(Threads.Differences));
  for (Instruction &Step : Body.getEntryBlock())
    if (isa<AllocaInst>(Step))
      Varying.insert(&Step);
  for (BasicBlock *Block : Code)
    for (Instruction &Step : *Block)
      if (Step.mayHaveSideEffects() && !Step.isTerminator() &&
          reachOf(Step, Target) != Reach::Block)
        Varying.insert(&Step);

  const DenseSet<Value *> Variables = moveToVariables(Code);
  auto NoteStore = [&](Value &Step) {
    if (auto *Store = dyn_cast<StoreInst>(&Step);
        Store && Variables.contains(Store->getPointerOperand()))
      Varying.insert(Store->getPointerOperand());
  };
  const PostDominatorTree Joins(Body);
  for (size_t I = 0; I < Varying.size(); ++I) {
    Varying.insert_range(Varying[I]->users());
    NoteStore(*Varying[I]);
    auto *Branch = dyn_cast<Instruction>(Varying[I]);
    if (!Branch || !Branch->isTerminator() ||
        Restarts.contains(Branch->getParent()))
      continue;
    const Detour &Own = Found.Detours[Branch->getParent()] =
        findDetour(*Branch->getParent(), Exit, Joins);
    for (BasicBlock *Block : Own.Blocks)
      for_each(*Block, NoteStore);
  }
  return Found;
}

} // namespace warpheat
