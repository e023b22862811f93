// A correct variant may produce different bits than the generic kernel, for two
// reasons. To tell it from a wrong variant, `optimize` builds a *twin* of each,
// in which neither reason holds, and demands equal bits of the twins.
//
// The compiler may fuse other multiplies and adds. In a twin, it fuses none.
//
// Atomics may add floats in another order. A twin adds hashes of their bits
// as integers instead. That total means nothing, but it is the same in any
// order, and it changes if a single term does. No tolerance is needed.
//
// ptx/Twins.cpp does the same for nvcc's kernels.

#include "passes/variants/Twins.h"

#include "passes/variants/ProgrammingModel.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace warpheat {

static void replace(Instruction &Old, Value *New) {
  Old.replaceAllUsesWith(New);
  Old.eraseFromParent();
}

void dropFastMath(Function &Twin) {
  for (Instruction &Inst : make_early_inc_range(instructions(Twin))) {
    if (!isa<FPMathOperator>(Inst))
      continue;
    // The approximate flag selects another instruction, so it must stay.
    FastMathFlags Kept;
    Kept.setApproxFunc(Inst.hasApproxFunc());
    Inst.copyFastMathFlags(Kept);
    if (const auto *Call = dyn_cast<IntrinsicInst>(&Inst);
        Call && Call->getIntrinsicID() == Intrinsic::fmuladd) {
      IRBuilder<> B(&Inst);
      replace(Inst,
              B.CreateFAdd(B.CreateFMul(Inst.getOperand(0), Inst.getOperand(1)),
                           Inst.getOperand(2)));
    }
  }
}

/// ptxas fuses too, unless an instruction names its rounding.
static void roundInPtx(Instruction &Arithmetic) {
  Type *Ty = Arithmetic.getType();
  const bool Flushes =
      Ty->isFloatTy() && Arithmetic.getFunction()->getDenormalMode(
                             Ty->getFltSemantics()) != DenormalMode::getIEEE();
  auto *Rounded = InlineAsm::get(
      FunctionType::get(Ty, {Ty, Ty}, /*isVarArg=*/false),
      formatv("{0}.rn{1}.f{2} $0, $1, $2;",
              StringRef(Arithmetic.getOpcodeName()).drop_front(),
              Flushes ? ".ftz" : "", Ty->getScalarSizeInBits())
          .str(),
      Ty->isFloatTy() ? "=f,f,f" : "=d,d,d", /*hasSideEffects=*/false);
  CallInst *Call = IRBuilder<>(&Arithmetic)
                       .CreateCall(Rounded, {Arithmetic.getOperand(0),
                                             Arithmetic.getOperand(1)});
  Call->setDoesNotAccessMemory();
  replace(Arithmetic, Call);
}

static void preventFusion(Instruction &Arithmetic) {
  Type *Ty = Arithmetic.getType();
  if (Arithmetic.getModule()->getTargetTriple().isNVPTX()) {
    if (Ty->isFloatTy() || Ty->isDoubleTy())
      roundInPtx(Arithmetic);
    return;
  }
  if (Arithmetic.getOpcode() != Instruction::FMul)
    return;
  CallInst *Fence = IRBuilder<>(Arithmetic.getNextNode())
                        .CreateArithmeticFence(&Arithmetic, Ty);
  Arithmetic.replaceUsesWithIf(
      Fence, [&](const Use &Used) { return Used.getUser() != Fence; });
}

/// The bits of round numbers end in zeros, and a few such would add up to zero.
/// So each term is hashed to an odd number.
static void addAsIntegers(AtomicRMWInst &Update) {
  IRBuilder<> B(&Update);
  const unsigned Width = Update.getType()->getScalarSizeInBits();
  Value *Bits = B.CreateBitCast(Update.getValOperand(), B.getIntNTy(Width));
  Value *Folded = B.CreateXor(Bits, B.CreateLShr(Bits, Width / 2));
  Value *Hash =
      B.CreateOr(B.CreateMul(Folded, B.getIntN(Width, 0x1e3779b1)), 1);
  B.CreateAtomicRMW(AtomicRMWInst::Add, Update.getPointerOperand(), Hash,
                    Update.getAlign(), Update.getOrdering(),
                    Update.getSyncScopeID());
  Update.eraseFromParent();
}

static bool isFloatSum(const Instruction &Inst) {
  const auto *Update = dyn_cast<AtomicRMWInst>(&Inst);
  return Update && Update->use_empty() &&
         (Inst.getType()->isFloatTy() || Inst.getType()->isDoubleTy()) &&
         is_contained({AtomicRMWInst::FAdd, AtomicRMWInst::FSub},
                      Update->getOperation());
}

/// The generic kernel must keep its own callees. A device runtime is left
/// alone, but the functions that are handed to it are copied too.
static SmallVector<Function *> copyCallees(Function &Twin,
                                           const ProgrammingModel &Model) {
  SmallVector<Function *> Copies = {&Twin};
  DenseMap<Function *, Function *> CopyOf;
  for (size_t I = 0; I < Copies.size(); ++I)
    for (Instruction &Inst : instructions(Copies[I])) {
      const auto *Call = dyn_cast<CallBase>(&Inst);
      if (!Call)
        continue;
      const bool CallsRuntime = Model.isRuntimeCall(*Call);
      for (Use &Operand : Inst.operands()) {
        auto *Callee = dyn_cast<Function>(Operand);
        if (!Callee || Callee->isDeclaration() ||
            Call->isCallee(&Operand) == CallsRuntime)
          continue;
        Function *&Copy = CopyOf[Callee];
        if (!Copy) {
          ValueToValueMapTy Map;
          Copy = Copies.emplace_back(CloneFunction(Callee, Map));
          Copy->setLinkage(GlobalValue::InternalLinkage);
          Copy->setComdat(nullptr);
        }
        Operand.set(Copy);
      }
    }
  return Copies;
}

void fixRounding(Function &Twin, const ProgrammingModel &Model,
                 bool ExactSums) {
  for (Function *F : copyCallees(Twin, Model)) {
    dropFastMath(*F);
    for (Instruction &Inst : make_early_inc_range(instructions(F))) {
      if (is_contained(
              {Instruction::FAdd, Instruction::FSub, Instruction::FMul},
              Inst.getOpcode()))
        preventFusion(Inst);
      else if (ExactSums && isFloatSum(Inst))
        addAsIntegers(cast<AtomicRMWInst>(Inst));
    }
  }
}

} // namespace warpheat
