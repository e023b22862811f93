// Threads can wait for each other only by looking at memory again and again,
// which takes a volatile or atomic read, or by ordering their accesses with a
// fence. An atomic update whose result is unused, or which is not in a loop,
// cannot wait. An operation that is not understood is assumed to do all of
// these.

#include "passes/variants/Cooperation.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace warpheat {

bool isGpuOperation(const CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  return Call.isInlineAsm() || (Callee && Callee->isTargetIntrinsic());
}

bool hidesEffects(const CallBase &Call, const GpuTarget &Target) {
  const auto *Assembly = dyn_cast<InlineAsm>(Call.getCalledOperand());
  return Assembly && Target.reachOf(Call) == Reach::Anything &&
         (!Assembly->hasSideEffects() ||
          Call.getMemoryEffects() != MemoryEffects::unknown());
}

static bool hidesAccess(const CallBase &Call, const GpuTarget &Target) {
  return hidesEffects(Call, Target) &&
         (cast<InlineAsm>(Call.getCalledOperand())
              ->getAsmString()
              .contains('[') ||
          any_of(Call.args(), [](const Value *Operand) {
            return Operand->getType()->isPointerTy();
          }));
}

/// Returns true for a read of a special register, such as the mask of active
/// lanes.
static bool readsRegister(const CallBase &Call) {
  return is_contained(
      {Intrinsic::read_register, Intrinsic::read_volatile_register},
      Call.getIntrinsicID());
}

Reach reachOf(const Instruction &Inst, const GpuTarget &Target) {
  if (const auto *Fence = dyn_cast<FenceInst>(&Inst))
    return Target.isPartOfBarrier(*Fence) ? Reach::Block : Reach::Anything;
  const auto *Call = dyn_cast<CallBase>(&Inst);
  if (Call && isGpuOperation(*Call))
    return Target.reachOf(*Call);
  if (Call && readsRegister(*Call))
    return Reach::Anything;
  return !Call || isa<IntrinsicInst>(Call) ? Reach::Thread : Reach::Anything;
}

void forEachVariable(const User &Root,
                     function_ref<void(GlobalVariable &)> Visit) {
  for (Value *Operand : Root.operands())
    if (auto *Variable = dyn_cast<GlobalVariable>(Operand))
      Visit(*Variable);
    else if (isa<Constant>(Operand) && !isa<Function>(Operand))
      forEachVariable(*cast<Constant>(Operand), Visit);
}

namespace {

class CooperationFinder {
public:
  CooperationFinder(Function &Kernel, const GpuTarget &Target)
      : Target(Target) {
    Reached.insert(&Kernel);
    for (size_t I = 0; I < Reached.size(); ++I)
      for (auto Blocks = scc_begin(Reached[I]); !Blocks.isAtEnd(); ++Blocks)
        for (BasicBlock *Block : *Blocks)
          for (Instruction &Inst : *Block)
            // A callee may be called in a loop.
            visit(Inst, /*MayRepeat=*/I != 0 || Blocks.hasCycle());
    Result.Synchronizes |= Result.MayWait;
    Result.MayRecurse =
        any_of(Reached, [&](Function *F) { return callsItself(*F); });
  }

  Cooperation Result;

private:
  bool callsItself(const Function &F) const {
    SetVector<const Function *> Reachable = Callees.lookup(&F);
    for (size_t I = 0; I < Reachable.size(); ++I)
      Reachable.insert_range(Callees.lookup(Reachable[I]));
    return Reachable.contains(&F);
  }

  void keepBlocks(StringRef Reason) {
    if (Result.KeepsBlocks.empty())
      Result.KeepsBlocks = Reason;
  }

  void keepGrid(StringRef Reason) {
    keepBlocks(Reason);
    if (Result.KeepsGrid.empty())
      Result.KeepsGrid = Reason;
  }

  bool isInCallee(const Instruction &Inst) const {
    return Inst.getFunction() != Reached.front();
  }

  void mayWait(StringRef Reason) {
    keepGrid(Reason);
    Result.MayWait = true;
  }

  void visitOperation(const CallBase &Call) {
    const Reach Involved = reachOf(Call, Target);
    Result.Synchronizes |= Involved != Reach::Thread;
    Result.ManagesRegisters |= Target.managesRegisters(Call);
    const auto *Code = dyn_cast<InlineAsm>(Call.getCalledOperand());
    Result.StartsEarly |=
        (Code ? Code->getAsmString() : Call.getCalledOperand()->getName())
            .contains("griddepcontrol.wait");
    Result.CalleeHidesAccess |= isInCallee(Call) && hidesAccess(Call, Target);
    switch (Involved) {
    case Reach::Thread:
      return;
    case Reach::Warp:
      Result.KeepsWarps = "its lanes work together";
      return;
    case Reach::Block:
      if (isInCallee(Call))
        return keepGrid("a function that it calls has a barrier");
      // A plain barrier has no result, and no operand but its constant number.
      if (!Call.getType()->isVoidTy() || Call.arg_size() > 1 ||
          !all_of(Call.args(), IsaPred<Constant>))
        return keepGrid("it has a barrier that counts threads");
      return keepBlocks("it has a barrier");
    case Reach::Anything:
      Result.NamesVariables |= Call.isInlineAsm();
      return mayWait(Call.isInlineAsm()
                         ? "it has inline assembly that is not plain arithmetic"
                         : "it has a fence, or another special instruction");
    }
  }

  void visitCall(const CallBase &Call) {
    Function *Callee = Call.getCalledFunction();
    if (isGpuOperation(Call) || readsRegister(Call))
      return visitOperation(Call);
    if (Callee && Callee->isIntrinsic())
      return;
    Result.HasCalls = true;
    Result.CallsThroughPointer |= !Callee;
    if (Callee && !Callee->isDeclaration() && !Callee->isInterposable()) {
      Callees[Call.getFunction()].insert(Callee);
      Reached.insert(Callee);
      return;
    }
    Result.NamesVariables = true;
    mayWait(Callee ? "it calls a function that is defined elsewhere"
                   : "it calls through a pointer");
  }

  void visit(const Instruction &Inst, bool MayRepeat) {
    if (isa<FenceInst>(Inst) && reachOf(Inst, Target) == Reach::Block)
      return;
    if (Target.indexIn(Inst) && isInCallee(Inst))
      keepGrid("a function that it calls reads the thread's indices");
    forEachVariable(Inst, [&](GlobalVariable &Variable) {
      const bool IsShared =
          Variable.getAddressSpace() == Target.sharedAddressSpace();
      if (IsShared && isInCallee(Inst))
        keepGrid("a function that it calls uses shared memory");
      else if (IsShared)
        keepBlocks("it uses shared memory");
      else if (!Variable.isConstant() || !Variable.hasDefinitiveInitializer() ||
               Variable.getInitializer()->needsRelocation())
        Result.NamesVariables = true;
    });
    Result.Synchronizes |= Inst.isAtomic();
    const bool Updates = isa<AtomicRMWInst, AtomicCmpXchgInst>(Inst);
    if (Updates ? MayRepeat && !Inst.use_empty()
                : Inst.isAtomic() || Inst.isVolatile())
      mayWait("its threads may wait for each other, through volatile or atomic "
              "accesses");
    if (const auto *Call = dyn_cast<CallBase>(&Inst))
      visitCall(*Call);
  }

  const GpuTarget &Target;
  SetVector<Function *> Reached;
  DenseMap<const Function *, SetVector<const Function *>> Callees;
};

} // namespace

Cooperation Cooperation::of(Function &Kernel, const GpuTarget &Target) {
  return CooperationFinder(Kernel, Target).Result;
}

} // namespace warpheat
