// Dividing by zero, shifting by the whole width and converting a float that is
// out of range are undefined, yet kernels do all three and get away with it. A
// GPU does not trap, and it saturates, except that AMD's shift amounts wrap.

#include "cpu/lower/Passes.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace warpheat::cpu {

Value *flushed(IRBuilderBase &B, Value *Float) {
  return B.CreateSelect(
      B.createIsFPClass(Float, fcSubnormal),
      B.CreateCopySign(ConstantFP::getZero(Float->getType()), Float), Float);
}

static SmallVector<Instruction *> snapshot(Function &F) {
  return SmallVector<Instruction *>(make_pointer_range(instructions(F)));
}

/// Passes the result of \p I through \p Adjust, for the uses that it has now.
static void adjustResult(Instruction &I,
                         function_ref<Value *(IRBuilderBase &)> Adjust) {
  const SmallVector<Use *> Uses(make_pointer_range(I.uses()));
  IRBuilder<> B(I.getNextNode());
  Value *Adjusted = Adjust(B);
  for (Use *Old : Uses)
    Old->set(Adjusted);
}

static bool isArithmetic(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return isa<BinaryOperator, FCmpInst, FPExtInst, FPTruncInst>(I) ||
         (Call &&
          is_contained({Intrinsic::fma, Intrinsic::fmuladd, Intrinsic::sqrt,
                        Intrinsic::minnum, Intrinsic::maxnum, Intrinsic::floor,
                        Intrinsic::ceil},
                       Call->getIntrinsicID()));
}

void flushDenormals(Function &F) {
  auto IsSingle = [](const Value *V) {
    return V->getType()->getScalarType()->isFloatTy();
  };
  for (Instruction *I : snapshot(F)) {
    if (!isArithmetic(*I))
      continue;
    IRBuilder<> Before(I);
    for (Use &Operand : I->operands())
      if (IsSingle(Operand))
        Operand.set(flushed(Before, Operand));
    if (IsSingle(I))
      adjustResult(*I, [&](IRBuilderBase &B) { return flushed(B, I); });
  }
}

static void defineDivision(Instruction &I) {
  IRBuilder<> Before(&I);
  Type *Integer = I.getType();
  Value *Divisor = Before.CreateFreeze(I.getOperand(1));
  Value *ByZero = Before.CreateIsNull(Divisor);
  Value *Traps = ByZero;
  Constant *MinusOne = Constant::getAllOnesValue(Integer);
  if (is_contained({Instruction::SDiv, Instruction::SRem}, I.getOpcode())) {
    Constant *Least = ConstantInt::get(
        Integer, APInt::getSignedMinValue(Integer->getScalarSizeInBits()));
    Value *IsLeast =
        Before.CreateICmpEQ(Before.CreateFreeze(I.getOperand(0)), Least);
    Traps = Before.CreateOr(
        ByZero,
        Before.CreateAnd(IsLeast, Before.CreateICmpEQ(Divisor, MinusOne)));
  }
  I.setOperand(
      1, Before.CreateSelect(Traps, ConstantInt::get(Integer, 1), Divisor));
  adjustResult(I, [&](IRBuilderBase &B) {
    return B.CreateSelect(ByZero, MinusOne, &I);
  });
}

static void defineShift(Instruction &I, Vendor Gpu) {
  IRBuilder<> Before(&I);
  Value *Amount = I.getOperand(1);
  if (const unsigned Bits = I.getType()->getScalarSizeInBits();
      Gpu.IsAmd && isPowerOf2_32(Bits))
    return I.setOperand(1, Before.CreateAnd(Amount, Bits - 1));
  // PTX uses only the low 32 bits of the amount.
  if (I.getType()->getScalarSizeInBits() == 64)
    I.setOperand(1, Amount = Before.CreateAnd(Amount, UINT32_MAX));
  Constant *Most =
      ConstantInt::get(I.getType(), I.getType()->getScalarSizeInBits() - 1);
  if (I.getOpcode() == Instruction::AShr)
    return I.setOperand(
        1, Before.CreateBinaryIntrinsic(Intrinsic::umin, Amount, Most));
  adjustResult(I, [&](IRBuilderBase &B) {
    return B.CreateSelect(B.CreateICmpULE(Amount, Most), &I,
                          Constant::getNullValue(I.getType()));
  });
}

static void defineConversion(Instruction &I, Vendor Gpu) {
  Value *Float = I.getOperand(0);
  Type *Integer = I.getType();
  IRBuilder<> B(&I);
  Value *Result = B.CreateIntrinsic(isa<FPToSIInst>(I) ? Intrinsic::fptosi_sat
                                                       : Intrinsic::fptoui_sat,
                                    {Integer, Float->getType()}, {Float});
  // If either type has 64 bits, NVIDIA converts a NaN to the top bit, not zero.
  const unsigned Bits = Integer->getScalarSizeInBits();
  if (!Gpu.IsAmd &&
      (Bits == 64 || Float->getType()->getScalarSizeInBits() == 64))
    Result = B.CreateSelect(B.CreateFCmpUNO(Float, Float),
                            ConstantInt::get(Integer, APInt::getSignMask(Bits)),
                            Result);
  I.replaceAllUsesWith(Result);
  I.eraseFromParent();
}

/// Gives min and max a GPU's meaning: -0 is less than +0, and a NaN operand is
/// ignored. LLVM's minnum may return either zero, and with AVX-512 its
/// minimumnum returns a signaling NaN.
static void defineExtreme(IntrinsicInst &Call) {
  const Intrinsic::ID Kind = Call.getIntrinsicID();
  const bool IsMin =
      is_contained({Intrinsic::minnum, Intrinsic::minimumnum}, Kind);
  if (!IsMin && !is_contained({Intrinsic::maxnum, Intrinsic::maximumnum}, Kind))
    return;
  IRBuilder<> B(&Call);
  for (const unsigned Index : {0, 1}) {
    Value *Operand = Call.getArgOperand(Index);
    Call.setArgOperand(Index,
                       B.CreateSelect(B.CreateFCmpUNO(Operand, Operand),
                                      Call.getArgOperand(1 - Index), Operand));
  }
  Call.setCalledFunction(Intrinsic::getOrInsertDeclaration(
      Call.getModule(), IsMin ? Intrinsic::minimum : Intrinsic::maximum,
      Call.getType()));
}

/// Returns true for a count of leading or trailing zeros. Its second operand
/// says whether the count is undefined for 0.
static bool countsZeros(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call && (Call->getIntrinsicID() == Intrinsic::ctlz ||
                  Call->getIntrinsicID() == Intrinsic::cttz);
}

void defineArithmetic(Function &F, Vendor Gpu) {
  for (Instruction *I : snapshot(F)) {
    if (I->isIntDivRem() && !isa<Constant>(I->getOperand(1)))
      defineDivision(*I);
    else if (I->isShift() && !isa<Constant>(I->getOperand(1)))
      defineShift(*I, Gpu);
    else if (isa<FPToSIInst, FPToUIInst>(I))
      defineConversion(*I, Gpu);
    else if (countsZeros(*I))
      I->setOperand(1, ConstantInt::getFalse(I->getContext()));
    else if (auto *Call = dyn_cast<IntrinsicInst>(I))
      defineExtreme(*Call);
  }
}

} // namespace warpheat::cpu
