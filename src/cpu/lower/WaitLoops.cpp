// A thread runs until it calls the scheduler, so one that spins on a flag would
// never let the thread that sets it run. Each loop that polls memory or the
// clock therefore pauses between trips.
//
// Some loops do nothing else: they write nothing, and whether they end depends
// only on what they read. If all live threads stay in such loops, no one is
// left to end them, and the scheduler may call it a deadlock. Such a loop
// pauses even if what it reads is not volatile.

#include "cpu/lower/Accesses.h"
#include "cpu/lower/Emit.h"
#include "cpu/lower/Passes.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace warpheat::cpu {

static bool isPrivateAccess(const Instruction &I) {
  const Value *Address = isa<AtomicRMWInst, AtomicCmpXchgInst>(I)
                             ? I.getOperand(0)
                             : getLoadStorePointerOperand(&I);
  return Address && isPrivate(*Address);
}

static bool pollsItself(const Instruction &I) {
  if (const auto *Call = dyn_cast<CallBase>(&I))
    return callsHost(*Call, calls::nanoseconds);
  return (I.isVolatile() || I.isAtomic()) && !I.use_empty() &&
         !isPrivateAccess(I);
}

static const Function *knownCallee(const Instruction &Call) {
  const Function *Callee = cast<CallBase>(Call).getCalledFunction();
  return Callee && !Callee->isDeclaration() ? Callee : nullptr;
}

static DenseSet<const Function *> findPollingFunctions(Module &M) {
  SetVector<const Function *> Found;
  for (const Function &F : M)
    if (any_of(instructions(F), [](const Instruction &I) {
          return pollsItself(I) || (callsDeviceCode(I) && !knownCallee(I));
        }))
      Found.insert(&F);
  for (size_t I = 0; I < Found.size(); ++I)
    for (const User *Caller : Found[I]->users())
      if (const auto *Call = dyn_cast<CallBase>(Caller))
        Found.insert(Call->getFunction());
  return {Found.begin(), Found.end()};
}

/// A failed attempt on a lock leaves it as it was.
static bool changesNothing(const Instruction &I) {
  if (const auto *Update = dyn_cast<AtomicRMWInst>(&I)) {
    const auto *Operand = dyn_cast<Constant>(Update->getValOperand());
    if (Operand && (Operand->isNullValue() ||
                    Update->getOperation() == AtomicRMWInst::Xchg))
      return true;
  }
  if (const auto *Call = dyn_cast<CallBase>(&I))
    return isa<IntrinsicInst>(Call) ? !isa<MemIntrinsic>(Call)
                                    : callsHost(*Call, calls::converge) ||
                                          callsHost(*Call, calls::meet);
  if (const auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I))
    return isa<Constant>(Swap->getCompareOperand());
  return !I.mayWriteToMemory() || isa<LoadInst, FenceInst>(I) ||
         (isa<AtomicRMWInst>(I) && isPrivateAccess(I));
}

static bool onlyWaits(const Loop &L, const LoopInfo &Loops,
                      const DominatorTree &Dominators) {
  SetVector<const Instruction *> Deciding;
  for (const BasicBlock *Block : L.blocks()) {
    if (!all_of(*Block, changesNothing))
      return false;
    if (L.isLoopExiting(Block))
      Deciding.insert(Block->getTerminator());
  }
  for (size_t I = 0; I < Deciding.size(); ++I) {
    if (const auto *Phi = dyn_cast<PHINode>(Deciding[I])) {
      if (Loops.isLoopHeader(Phi->getParent()))
        return false;
      // The branches that choose among its values decide too.
      const DomTreeNode *Fork = Dominators[Phi->getParent()]->getIDom();
      for (const BasicBlock *From : Phi->blocks())
        for (const DomTreeNode *Node = Dominators[From];
             Node && Node != Fork->getIDom(); Node = Node->getIDom())
          Deciding.insert(Node->getBlock()->getTerminator());
    }
    for (const Value *Operand : Deciding[I]->operands())
      if (const auto *Source = dyn_cast<Instruction>(Operand);
          Source && L.contains(Source))
        Deciding.insert(Source);
  }
  return true;
}

void pauseInWaitLoops(Module &M) {
  const DenseSet<const Function *> Polling = findPollingFunctions(M);
  auto Polls = [&](const Instruction &I) {
    return pollsItself(I) ||
           (callsDeviceCode(I) &&
            (!knownCallee(I) || Polling.contains(knownCallee(I))));
  };
  for (Function &F : M) {
    if (F.empty())
      continue;
    DominatorTree Dominators(F);
    LoopInfo Loops(Dominators);
    for (const Loop *L : Loops.getLoopsInPreorder()) {
      const Instruction *Poll = nullptr;
      for (const BasicBlock *Block : L->blocks())
        if (const auto Found = find_if(*Block, Polls); Found != Block->end())
          Poll = &*Found;
      const bool OnlyWaiting = onlyWaits(*L, Loops, Dominators);
      if (!Poll && !OnlyWaiting)
        continue;
      const DebugLoc Location = Poll ? Poll->getDebugLoc() : L->getStartLoc();
      SmallVector<BasicBlock *> Latches;
      L->getLoopLatches(Latches);
      BasicBlock *BackEdge = SplitBlockPredecessors(L->getHeader(), Latches, "",
                                                    &Dominators, &Loops);
      IRBuilder<> B(BackEdge->getTerminator());
      B.SetCurrentDebugLocation(Location);
      callHost(B, calls::pause, self(B),
               where(B, "a loop that waits for memory to change"), OnlyWaiting);
    }
  }
}

} // namespace warpheat::cpu
