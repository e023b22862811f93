#include "cpu/ptx/Nvptx.h"

#include "cpu/ptx/Translator.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

namespace warpheat::cpu {

static SmallVector<Type *> resultTypes(const CallInst &Call) {
  Type *Result = Call.getType();
  if (Result->isStructTy())
    return SmallVector<Type *>(Result->subtypes());
  if (Result->isVoidTy())
    return {};
  return {Result};
}

static void replace(CallInst &Call, ptx::Translator &T, StringRef Text) {
  SmallVector<Value *> Operands;
  for (Type *Result : resultTypes(Call))
    Operands.push_back(Constant::getNullValue(Result));
  const unsigned NumOutputs = Operands.size();
  append_range(Operands, Call.args());
  if (const auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand()))
    for (const auto [Index, Constraint] : enumerate(Asm->ParseConstraints())) {
      if (Constraint.isIndirect)
        Text = "memory_operand";
      else if (Index < NumOutputs && Constraint.hasMatchingInput())
        Operands[Index] = Operands[Constraint.MatchingInput];
    }

  const SmallVector<Value *> Outputs =
      T.translate(Call, Text, Operands, NumOutputs);
  Value *Result = Outputs.empty() ? nullptr : Outputs.front();
  if (Call.getType()->isStructTy()) {
    Result = PoisonValue::get(Call.getType());
    for (const auto [Index, Output] : enumerate(Outputs))
      Result = T.B.CreateInsertValue(Result, Output, Index);
  }
  if (Result)
    Call.replaceAllUsesWith(Result);
  Call.eraseFromParent();
}

/// Fuses activemask with a ballot on its result, so that the lanes synchronize
/// once and not twice. Every instrumented kernel ends with that pair.
static void fuseWithActiveMask(IntrinsicInst &Ballot) {
  auto *Mask = dyn_cast<IntrinsicInst>(Ballot.getArgOperand(0));
  if (!Mask || Mask->getIntrinsicID() != Intrinsic::nvvm_activemask ||
      Mask->getParent() != Ballot.getParent() ||
      any_of(make_range(std::next(Mask->getIterator()), Ballot.getIterator()),
             [&](const Instruction &Between) {
               return Between.mayReadOrWriteMemory() ||
                      is_contained(Between.operands(), Mask);
             }))
    return;
  IRBuilder<> B(&Ballot);
  Value *Votes = callHost(B, calls::converge, self(B), where(B, "a ballot"),
                          Ballot.getArgOperand(1));
  Ballot.replaceAllUsesWith(B.CreateTrunc(Votes, Ballot.getType()));
  Mask->replaceAllUsesWith(
      B.CreateTrunc(participatingLanes(B), Mask->getType()));
  Ballot.eraseFromParent();
  Mask->eraseFromParent();
}

void lowerNvptx(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Call = dyn_cast<IntrinsicInst>(&I);
        Call && Call->getIntrinsicID() == Intrinsic::nvvm_vote_ballot_sync)
      fuseWithActiveMask(*Call);

  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && (Call->isInlineAsm() ||
                 Call->getCalledOperand()->getName().starts_with("llvm.nvvm.")))
      Calls.push_back(Call);

  ptx::Translator T(F);
  DenseMap<const Function *, std::string> Spelled;
  for (CallInst *Call : Calls) {
    if (const auto *Asm = dyn_cast<InlineAsm>(Call->getCalledOperand())) {
      replace(*Call, T, Asm->getAsmString());
      continue;
    }
    const Function &Intrinsic = *Call->getCalledFunction();
    std::string &Text = Spelled[&Intrinsic];
    for (const auto Spell : {ptxForIntrinsic, ptxForTextureIntrinsic})
      if (Text.empty())
        Text = Spell(Intrinsic);
    // An unsupported intrinsic is reported under its own name.
    replace(*Call, T,
            Text.empty() ? Intrinsic.getName().split("llvm.nvvm.").second
                         : Text);
  }
}

} // namespace warpheat::cpu
