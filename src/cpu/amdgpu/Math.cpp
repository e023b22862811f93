// Lowers AMD's arithmetic intrinsics. Approximate ones give exact results here.

#include "cpu/amdgpu/Amdgpu.h"
#include "cpu/lower/Emit.h"

#include "llvm/IR/IntrinsicsAMDGPU.h"

#include <cmath>
#include <numbers>

using namespace llvm;

namespace warpheat::cpu::amdgpu {

static constexpr unsigned FractionBits = 1300;

/// Returns the leading bits of 2/pi, from pi = 16 atan(1/5) - 4 atan(1/239).
static APInt twoOverPi() {
  const APInt One = APInt::getOneBitSet(3 * FractionBits, FractionBits);
  auto InverseTangent = [&](uint64_t Inverse) {
    APInt Sum(One.getBitWidth(), 0);
    APInt Power = One.udiv(Inverse);
    for (uint64_t Odd = 1; !Power.isZero(); Odd += 2) {
      Sum += Odd % 4 == 1 ? Power.udiv(Odd) : -Power.udiv(Odd);
      Power = Power.udiv(Inverse * Inverse);
    }
    return Sum;
  };
  return One.shl(FractionBits + 1)
      .udiv(InverseTangent(5) * 16 - InverseTangent(239) * 4);
}

/// Returns 53 bits of 2/pi. Segment 0 starts at the first bit that matters to
/// the sine of \p Angle.
static double segmentOfTwoOverPi(double Angle, uint32_t Segment) {
  static const APInt Bits = twoOverPi();
  const auto Exponent =
      static_cast<int>(bit_cast<uint64_t>(Angle) >> 52 & 0x7ff);
  const int End = (53 * static_cast<int>((Segment % 32) + 1)) +
                  std::max(Exponent - 1077, 0);
  if (std::cmp_greater(End, FractionBits))
    return 0;
  return std::ldexp(
      static_cast<double>(Bits.extractBitsAsZExtValue(53, FractionBits - End)),
      (Exponent >= 1968 ? 128 : 0) - End);
}

static Value *extractBits(IRBuilderBase &B, CallInst &Call, bool Signed) {
  Type *Wide = B.getInt64Ty();
  auto Operand = [&](unsigned I) {
    return B.CreateZExt(B.CreateAnd(Call.getArgOperand(I), 31), Wide);
  };
  Value *Moved = B.CreateLShr(
      B.CreateIntCast(Call.getArgOperand(0), Wide, Signed), Operand(1));
  // Each shift is split in two, since a width of zero would shift by 64.
  Value *Above = B.CreateSub(B.getInt64(63), Operand(2));
  Value *Top = B.CreateShl(B.CreateShl(Moved, Above), 1);
  const auto Down = Signed ? Instruction::AShr : Instruction::LShr;
  return B.CreateTrunc(
      B.CreateBinOp(Down, B.CreateBinOp(Down, Top, Above), B.getInt64(1)),
      Call.getType());
}

static Value *lowerInteger(IRBuilderBase &B, CallInst &Call) {
  auto Operand = [&](unsigned I) { return Call.getArgOperand(I); };
  auto Product = [&](bool Signed) {
    auto Low = [&](unsigned I) {
      return B.CreateIntCast(B.CreateTrunc(Operand(I), B.getIntNTy(24)),
                             Call.getType(), Signed);
    };
    return B.CreateMul(Low(0), Low(1));
  };
  switch (Call.getIntrinsicID()) {
  case Intrinsic::amdgcn_alignbyte:
    return B.CreateIntrinsic(
        Intrinsic::fshr, Call.getType(),
        {Operand(0), Operand(1), B.CreateShl(Operand(2), 3)});
  case Intrinsic::amdgcn_mul_i24:
    return Product(true);
  case Intrinsic::amdgcn_mul_u24:
    return Product(false);
  case Intrinsic::amdgcn_sbfe:
    return extractBits(B, Call, true);
  case Intrinsic::amdgcn_ubfe:
    return extractBits(B, Call, false);
  default:
    return nullptr;
  }
}

Value *lowerMath(IRBuilderBase &B, CallInst &Call) {
  if (Call.arg_empty() || !Call.getArgOperand(0)->getType()->isFPOrFPVectorTy())
    return lowerInteger(B, Call);
  Value *X = Call.getArgOperand(0);
  auto Number = [&](double Value) {
    return ConstantFP::get(X->getType(), Value);
  };
  auto Apply = [&](Intrinsic::ID Function, Value *Operand) {
    return B.CreateUnaryIntrinsic(Function, Operand);
  };
  auto Fraction = [&] { return B.CreateFSub(X, Apply(Intrinsic::floor, X)); };
  // AMD's sin and cos take their angle in turns, not radians.
  auto ApplyToTurns = [&](Intrinsic::ID Function) {
    Value *Angle =
        B.CreateFMul(B.CreateFPExt(X, B.getDoubleTy()),
                     ConstantFP::get(B.getDoubleTy(), 2 * std::numbers::pi));
    return B.CreateFPTrunc(Apply(Function, Angle), X->getType());
  };
  auto Split = [&](unsigned Part) {
    return B.CreateExtractValue(
        B.CreateIntrinsic(Intrinsic::frexp, {X->getType(), B.getInt32Ty()}, X),
        Part);
  };
  switch (Call.getIntrinsicID()) {
  case Intrinsic::amdgcn_class:
    if (auto *Classes = dyn_cast<ConstantInt>(Call.getArgOperand(1)))
      return B.createIsFPClass(X, Classes->getZExtValue() & fcAllFlags);
    return nullptr;
  case Intrinsic::amdgcn_cos:
    return ApplyToTurns(Intrinsic::cos);
  case Intrinsic::amdgcn_sin:
    return ApplyToTurns(Intrinsic::sin);
  case Intrinsic::amdgcn_exp2:
    return Apply(Intrinsic::exp2, X);
  case Intrinsic::amdgcn_log:
    return Apply(Intrinsic::log2, X);
  case Intrinsic::amdgcn_fmed3:
    return B.CreateMaxNum(
        B.CreateMinNum(X, Call.getArgOperand(1)),
        B.CreateMinNum(B.CreateMaxNum(X, Call.getArgOperand(1)),
                       Call.getArgOperand(2)));
  case Intrinsic::amdgcn_fract: {
    APFloat BelowOne(X->getType()->getFltSemantics(), 1);
    BelowOne.next(/*nextDown=*/true);
    return B.CreateMinimum(Fraction(), ConstantFP::get(X->getType(), BelowOne));
  }
  case Intrinsic::amdgcn_frexp_mant:
    return Split(0);
  case Intrinsic::amdgcn_frexp_exp:
    return B.CreateSExtOrTrunc(Split(1), Call.getType());
  case Intrinsic::amdgcn_trig_preop:
    return callHost(B, segmentOfTwoOverPi, X, Call.getArgOperand(1));
  case Intrinsic::amdgcn_rcp:
    return B.CreateFDiv(Number(1), X);
  case Intrinsic::amdgcn_rsq:
    return B.CreateFDiv(Number(1), Apply(Intrinsic::sqrt, X));
  case Intrinsic::amdgcn_sqrt:
    return Apply(Intrinsic::sqrt, X);
  default:
    return nullptr;
  }
}

} // namespace warpheat::cpu::amdgpu
