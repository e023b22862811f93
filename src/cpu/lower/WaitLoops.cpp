// A thread runs until it calls the scheduler, so one that spins on a flag would
// never let the thread that sets it run. Each loop that polls memory or the
// clock therefore pauses between iterations.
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

static bool pollsDirectly(const Instruction &I) {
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
  SetVector<const Function *> Polling;
  for (const Function &F : M)
    if (any_of(instructions(F), [](const Instruction &I) {
          return pollsDirectly(I) || (callsDeviceCode(I) && !knownCallee(I));
        }))
      Polling.insert(&F);
  for (size_t I = 0; I < Polling.size(); ++I)
    for (const User *Caller : Polling[I]->users())
      if (const auto *Call = dyn_cast<CallBase>(Caller))
        Polling.insert(Call->getFunction());
  return {Polling.begin(), Polling.end()};
}

/// Returns true if \p I changes nothing that other threads can see. An attempt
/// to take a lock counts, since a failed attempt leaves the lock as it was.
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
                                          callsHost(*Call, calls::collective);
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
      // The branches that select the phi's value also decide the exit.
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
    return pollsDirectly(I) ||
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
        if (const auto FirstPoll = find_if(*Block, Polls);
            FirstPoll != Block->end())
          Poll = &*FirstPoll;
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
