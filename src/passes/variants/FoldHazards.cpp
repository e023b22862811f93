// A constant in place of an argument must not change a bit of the result, but
// compilers and the GPU disagree on some operations:
//
//   rsqrtf(n)       ptxas rounds a constant's root better than the GPU does
//   x * 1.0f        the GPU flushes denormals, and makes every NaN the same
//   0.0f / 0.0f     they pick different NaNs
//   1 << 32, x / 0  undefined, yet programs rely on what the GPU gives
//
// So such an operand is hidden: it is XORed with the sign bit of a number that
// is never negative, such as the grid's width, which no compiler is told.
//
// Programs also let a signed product overflow, in hashes and random numbers.
// With its factors' signs known, the compiler would take its sign as known. So
// products wrap, unless they are part of an address.

#include "passes/variants/FoldHazards.h"

#include "passes/variants/Cooperation.h"
#include "support/LiftedMarks.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;

namespace warpheat {

/// Folding a branch or unrolling a loop can pick one arm of a choice.
static DenseSet<const Value *> findMayBeConstant(Function &Body,
                                                 const FixedValues &Fixed) {
  DenseSet<const Value *> Found(from_range, make_first_range(Fixed));
  auto May = [&](const Value *Operand) {
    return isa<Constant>(Operand) || Found.contains(Operand);
  };
  auto Follows = [&](const Instruction &Step) {
    if (isa<PHINode, SelectInst>(Step))
      return any_of(drop_begin(Step.operands(), isa<SelectInst>(Step)), May);
    if (const auto *Load = dyn_cast<LoadInst>(&Step)) {
      // A local array may become registers, and a table may be read early.
      const Value *Object = getUnderlyingObject(Load->getPointerOperand(), 0);
      if (const auto *Inlined = dyn_cast<FreezeInst>(Object))
        Object = getUnderlyingObject(Inlined->getOperand(0), 0);
      const auto *Table = dyn_cast<GlobalVariable>(Object);
      return isa<AllocaInst>(Object) ||
             (Table && Table->isConstant() && May(Load->getPointerOperand()));
    }
    const auto *Call = dyn_cast<CallBase>(&Step);
    return (!Call || !Call->arg_empty()) &&
           all_of(Step.operands(), [&](const Value *Operand) {
             return isa<InlineAsm>(Operand) || May(Operand);
           });
  };
  for (bool Grew = true; std::exchange(Grew, false);)
    for (const Instruction &Step : instructions(Body))
      if (!Found.contains(&Step) && Follows(Step))
        Grew = Found.insert(&Step).second;
  return Found;
}

static bool isApproximate(const Instruction &Step, const GpuTarget &Target) {
  const auto *Call = dyn_cast<CallBase>(&Step);
  if (isa<FPMathOperator>(Step) && Step.hasApproxFunc() &&
      (Call || Step.getOpcode() == Instruction::FDiv))
    return true;
  if (Step.hasMetadata(LLVMContext::MD_fpmath))
    return true;
  // ptxas may inline a callee.
  return Call && (isGpuOperation(*Call) || isa<IntrinsicInst>(Call)
                      ? Target.isApproximate(*Call)
                      : true);
}

static bool isSpecial(const Constant &Value) {
  const auto *Number = dyn_cast<ConstantFP>(&Value);
  return isa<UndefValue>(Value) ||
         (Number && (Number->isNaN() || Number->getValue().isDenormal()));
}

static bool isHazard(const Use &Operand, const Constant &Value) {
  const auto &Step = *cast<Instruction>(Operand.getUser());
  if (const auto *Number = dyn_cast<ConstantInt>(&Value))
    return Operand.getOperandNo() == 1 &&
           ((Step.isShift() && Number->uge(Number->getBitWidth())) ||
            (Step.isIntDivRem() && Number->isZero()));
  const auto *Number = dyn_cast<ConstantFP>(&Value);
  return Number && isa<BinaryOperator, CallBase>(Step) &&
         (Number->isZero() || Number->isExactlyValue(1) ||
          Number->isExactlyValue(-1));
}

/// For an operand that unrolling or a folded branch may yet make a constant.
static bool mayBeOutOfRange(const Use &Operand) {
  const auto &Step = *cast<Instruction>(Operand.getUser());
  if (Operand.getOperandNo() != 1 || !(Step.isShift() || Step.isIntDivRem()) ||
      Step.getFunction()->hasFnAttribute(LiftedAttribute))
    return false;
  const KnownBits Bits = computeKnownBits(Operand, Step.getDataLayout());
  return Step.isShift() ? Bits.getMaxValue().uge(Bits.getBitWidth())
                        : !isKnownNonZero(Operand, Step.getDataLayout());
}

static void letProductsWrap(Function &Body) {
  SetVector<Value *> InAddress;
  for (Instruction &Step : instructions(Body))
    if (isa<GetElementPtrInst>(Step))
      InAddress.insert_range(drop_begin(Step.operand_values()));
  for (size_t I = 0; I < InAddress.size(); ++I)
    if (auto *Step = dyn_cast<Instruction>(InAddress[I]);
        Step && (isa<OverflowingBinaryOperator, CastInst, PHINode>(Step) ||
                 Step->getOpcode() == Instruction::Or))
      InAddress.insert_range(Step->operand_values());
  for (Instruction &Step : instructions(Body))
    if (is_contained({Instruction::Mul, Instruction::Shl}, Step.getOpcode()) &&
        !InAddress.contains(&Step))
      Step.dropPoisonGeneratingFlags();
}

void hideOperand(Use &Operand, Value &NotNegative) {
  IRBuilder<> B(cast<Instruction>(Operand.getUser()));
  Type *Own = Operand->getType();
  Type *Bits = B.getIntNTy(Own->getPrimitiveSizeInBits());
  // With only two values to choose from, the compiler would try each.
  Value *Zero = B.CreateZExtOrTrunc(B.CreateShl(B.CreateLShr(&NotNegative, 31),
                                                B.CreateAnd(&NotNegative, 31)),
                                    Bits);
  Operand.set(
      B.CreateBitCast(B.CreateXor(B.CreateBitCast(Operand, Bits), Zero), Own));
}

static bool canHide(const Use &Operand) {
  return !isa<Constant>(Operand) && !isa<PHINode>(Operand.getUser()) &&
         Operand->getType()->getPrimitiveSizeInBits() != 0;
}

/// Null unless all of its operands are known.
static Constant *evaluate(Instruction &Step, const FixedValues &Known) {
  SmallVector<Constant *> Operands;
  for (Value *Operand : Step.operands())
    Operands.push_back(isa<Constant>(Operand) ? cast<Constant>(Operand)
                                              : Known.lookup(Operand));
  if (isa<PHINode>(Step) || Step.getType()->isVoidTy() ||
      is_contained(Operands, nullptr))
    return nullptr;
  return ConstantFoldInstOperands(&Step, Operands, Step.getDataLayout());
}

/// Returns the result of \p Step, if that is known and safe to fold.
static Constant *hideOperands(Instruction &Step, const Draft &Variant,
                              const FixedValues &Known,
                              const DenseSet<const Value *> &MayBeConstant,
                              Value &NotNegative) {
  const bool Approximate = isApproximate(Step, Variant.Target);
  Constant *Result = Approximate ? nullptr : evaluate(Step, Known);
  const bool Spoils = Result && isSpecial(*Result);
  for (Use &Operand : make_filter_range(Step.operands(), canHide)) {
    const Constant *Value = Known.lookup(Operand);
    const bool Rounds =
        Approximate && MayBeConstant.contains(Operand) &&
        (Operand->getType()->isFPOrFPVectorTy() || !isa<IntrinsicInst>(Step));
    const bool Differs =
        Value ? isSpecial(*Value) || (!Result && isHazard(Operand, *Value))
              : MayBeConstant.contains(Operand) && mayBeOutOfRange(Operand);
    if (Rounds || Spoils || Differs)
      hideOperand(Operand, NotNegative);
  }
  return Spoils ? nullptr : Result;
}

FixedValues hideFromFolding(Draft &Variant, const FixedValues &Fixed,
                            Value &NotNegative) {
  letProductsWrap(Variant.Body);
  const DenseSet<const Value *> MayBeConstant =
      findMayBeConstant(Variant.Body, Fixed);
  FixedValues Known = Fixed;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&Variant.Body))
    for (Instruction &Step : *Block)
      if (Constant *Result =
              hideOperands(Step, Variant, Known, MayBeConstant, NotNegative))
        Known.insert({&Step, Result});
  return Known;
}

} // namespace warpheat
