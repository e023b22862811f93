// A value varies among the coarsened threads if it is computed from one that
// does, or is set in a divergent region, which only some of them may enter.
//
// A branch on the indices alone, such as a bounds check, nearly always goes the
// same way for all threads. If it is in no loop and follows no side effect, the
// threads stay in lockstep after it, and restart one by one in the rare case
// that they disagree. Any other varying branch begins a divergent region, which
// ends at the reconvergence point: the first block that all of its paths reach.

#include "passes/variants/Divergence.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace warpheat {

using Blocks = ArrayRef<BasicBlock *>;

/// Returns true if \p Inst has a side effect that restarting the thread would
/// not undo.
static bool preventsRestart(const Instruction &Inst) {
  const Value *Written = getLoadStorePointerOperand(&Inst);
  if (const auto *Fill = dyn_cast<MemIntrinsic>(&Inst))
    Written = Fill->getDest();
  return Inst.mayHaveSideEffects() && !isAssumeLikeIntrinsic(&Inst) &&
         !(Written && isa<AllocaInst>(getUnderlyingObject(Written)));
}

static void addUsers(SetVector<Value *> &Values) {
  for (size_t I = 0; I < Values.size(); ++I)
    Values.insert_range(Values[I]->users());
}

static DenseSet<BasicBlock *> findRestarts(const CoarsenedThreads &Threads,
                                           Blocks Code) {
  if (!Threads.OneByOne)
    return {};
  SetVector<Value *> ByIndex(from_range, make_first_range(Threads.Differences));
  addUsers(ByIndex);
  SetVector<Value *> ByData(from_range,
                            make_filter_range(ByIndex, [](const Value *Val) {
                              const auto *Inst = dyn_cast<Instruction>(Val);
                              return Inst && Inst->mayReadFromMemory();
                            }));
  addUsers(ByData);

  SetVector<BasicBlock *> AfterChange;
  for (BasicBlock *Block : Code)
    if (any_of(*Block, preventsRestart))
      AfterChange.insert(Block);
  for (size_t I = 0; I < AfterChange.size(); ++I)
    AfterChange.insert_range(successors(AfterChange[I]));

  DenseSet<BasicBlock *> Restarts;
  for (auto Component = scc_begin(&Threads.Start); !Component.isAtEnd();
       ++Component)
    if (BasicBlock *Block = (*Component).front();
        !Component.hasCycle() && !AfterChange.contains(Block) &&
        !ByData.contains(Block->getTerminator()))
      Restarts.insert(Block);
  return Restarts;
}

/// Moves each phi, and each value that outlives its block, to a local variable.
/// Returns the new variables.
static DenseSet<Value *> moveToVariables(Blocks Code) {
  SmallVector<Instruction *> Outliving;
  SmallVector<PHINode *> Phis;
  for (BasicBlock *Block : Code) {
    append_range(Phis, make_pointer_range(Block->phis()));
    for (Instruction &Inst : *Block)
      if (any_of(Inst.users(), [&](const User *TheUser) {
            return isa<PHINode>(TheUser) ||
                   cast<Instruction>(TheUser)->getParent() != Block;
          }))
        Outliving.push_back(&Inst);
  }
  DenseSet<Value *> Variables;
  for (Instruction *Inst : Outliving)
    Variables.insert(DemoteRegToStack(*Inst));
  for (PHINode *Phi : Phis)
    Variables.insert(DemotePHIToStack(Phi));
  return Variables;
}

static DivergentRegion
findDivergentRegion(BasicBlock &From, BasicBlock &Exit,
                    const PostDominatorTree &PostDominators) {
  // If a path traps, the branch has no post-dominator.
  BasicBlock *Reconvergence =
      PostDominators.getNode(&From)->getIDom()->getBlock();
  if (!Reconvergence)
    Reconvergence = &Exit;
  SetVector<BasicBlock *> Reached(from_range, successors(&From));
  for (size_t I = 0; I < Reached.size(); ++I)
    if (Reached[I] != Reconvergence)
      Reached.insert_range(successors(Reached[I]));
  Reached.remove(Reconvergence);
  return {Reached.takeVector(), Reconvergence};
}

ThreadDivergence ThreadDivergence::of(const CoarsenedThreads &Threads,
                                      BasicBlock &Exit,
                                      const GpuTarget &Target) {
  Function &Body = *Exit.getParent();
  const SmallVector<BasicBlock *> Code(depth_first(&Threads.Start));
  const DenseSet<BasicBlock *> Restarts = findRestarts(Threads, Code);
  ThreadDivergence Result;
  SetVector<Value *> &Varying = Result.Varying;
  Varying.insert_range(make_first_range(Threads.Differences));
  for (Instruction &Inst : Body.getEntryBlock())
    if (isa<AllocaInst>(Inst))
      Varying.insert(&Inst);
  for (BasicBlock *Block : Code)
    for (Instruction &Inst : *Block)
      if (Inst.mayHaveSideEffects() && !Inst.isTerminator() &&
          reachOf(Inst, Target) != Reach::Block)
        Varying.insert(&Inst);

  const DenseSet<Value *> Variables = moveToVariables(Code);
  auto NoteStore = [&](Value &Val) {
    if (auto *Store = dyn_cast<StoreInst>(&Val);
        Store && Variables.contains(Store->getPointerOperand()))
      Varying.insert(Store->getPointerOperand());
  };
  const PostDominatorTree PostDominators(Body);
  for (size_t I = 0; I < Varying.size(); ++I) {
    Varying.insert_range(Varying[I]->users());
    NoteStore(*Varying[I]);
    auto *Branch = dyn_cast<Instruction>(Varying[I]);
    if (!Branch || !Branch->isTerminator() ||
        Restarts.contains(Branch->getParent()))
      continue;
    const DivergentRegion &Region = Result.Regions[Branch->getParent()] =
        findDivergentRegion(*Branch->getParent(), Exit, PostDominators);
    for (BasicBlock *Block : Region.Blocks)
      for_each(*Block, NoteStore);
  }
  return Result;
}

} // namespace warpheat
