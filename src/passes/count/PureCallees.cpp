// A marker makes its function impure, and then calls to it are neither merged
// nor moved out of loops. Inlining fixes that, but the core of libdevice's
// `pow` is never inlined, and a loop with `pow(2.0, n)` in it would slow down
// many times over. Such a function instead returns which of its markers it
// passed:
//
//   %y = call @f(%x)    =>    %y, %passed = call @f(%x)
//                             mark A if bit 0 of %passed
//                             mark B if bit 1 of %passed
//
// Without loops, no marker is passed twice.

#include "passes/count/PureCallees.h"

#include "passes/count/Marker.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace warpheat {

static constexpr unsigned MaskBits = 32;

static bool isPureButForMarkers(const Function &F) {
  if (!F.hasLocalLinkage() || !F.hasFnAttribute(Attribute::NoInline) ||
      F.getReturnType()->isVoidTy() || F.isVarArg() ||
      F.hasAddressTaken(nullptr, /*IgnoreCallbackUses=*/false,
                        /*IgnoreAssumeLikeCalls=*/false))
    return false;
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges;
  FindFunctionBackedges(F, BackEdges);
  return BackEdges.empty() && all_of(instructions(F), [](const Instruction &I) {
           return (isa<Marker>(I) && !cast<Marker>(I).isConvergent()) ||
                  !I.mayHaveSideEffects();
         });
}

/// Moves the body to a function that returns a mask beside the result.
static Function *returnMask(Function &F, ArrayRef<Marker *> Markers) {
  IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().begin());
  Type *MaskType = B.getIntNTy(MaskBits);
  StructType *Pair = StructType::get(F.getReturnType(), MaskType);
  AllocaInst *Mask = B.CreateAlloca(MaskType);
  B.CreateStore(B.getIntN(MaskBits, 0), Mask);
  for (auto [Bit, Mark] : enumerate(Markers)) {
    B.SetInsertPoint(Mark);
    Value *Passed =
        B.CreateShl(B.CreateZExt(B.CreateFreeze(Mark->taken()), MaskType), Bit);
    B.CreateStore(B.CreateOr(B.CreateLoad(MaskType, Mask), Passed), Mask);
    Mark->eraseFromParent();
  }
  for (BasicBlock &Block : F) {
    auto *Return = dyn_cast<ReturnInst>(Block.getTerminator());
    if (!Return)
      continue;
    B.SetInsertPoint(Return);
    Value *Result = B.CreateInsertValue(PoisonValue::get(Pair),
                                        Return->getReturnValue(), 0);
    Return->setOperand(
        0, B.CreateInsertValue(Result, B.CreateLoad(MaskType, Mask), 1));
  }
  DominatorTree Dominators(F);
  PromoteMemToReg(Mask, Dominators);

  Function *Moved = Function::Create(
      FunctionType::get(Pair, F.getFunctionType()->params(), false),
      F.getLinkage(), "", F.getParent());
  Moved->takeName(&F);
  Moved->copyAttributesFrom(&F);
  Moved->copyMetadata(&F, 0);
  Moved->setAttributes(F.getAttributes().removeAttributesAtIndex(
      F.getContext(), AttributeList::ReturnIndex));
  Moved->splice(Moved->begin(), &F);
  for (auto [Old, New] : zip_equal(F.args(), Moved->args()))
    Old.replaceAllUsesWith(&New);
  return Moved;
}

static void markAtCall(CallInst &Call, Function &Callee,
                       ArrayRef<unsigned> Counters) {
  IRBuilder<> B(&Call);
  CallInst *Pair = B.CreateCall(&Callee, SmallVector<Value *>(Call.args()));
  Pair->setCallingConv(Call.getCallingConv());
  Pair->setAttributes(Call.getAttributes().removeAttributesAtIndex(
      Call.getContext(), AttributeList::ReturnIndex));
  Value *Mask = B.CreateExtractValue(Pair, 1);
  for (auto [Bit, Counter] : enumerate(Counters))
    Marker::create(B, Counter,
                   B.CreateIsNotNull(B.CreateAnd(Mask, uint64_t{1} << Bit)));
  Call.replaceAllUsesWith(B.CreateExtractValue(Pair, 0));
  Call.eraseFromParent();
}

void keepCalleesPure(Module &M) {
  for (Function &F : make_early_inc_range(M)) {
    if (!isPureButForMarkers(F))
      continue;
    const SmallVector<Marker *> Markers = markersOf(F);
    if (Markers.empty() || Markers.size() > MaskBits)
      continue;
    const auto Counters = map_to_vector(Markers, std::mem_fn(&Marker::counter));
    Function *Moved = returnMask(F, Markers);
    for (User *Call : make_early_inc_range(F.users()))
      markAtCall(*cast<CallInst>(Call), *Moved, Counters);
    F.eraseFromParent();
  }
}

} // namespace warpheat
