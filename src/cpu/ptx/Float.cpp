// Floating-point arithmetic and conversions. An approximate instruction gives
// the exact result, rounded, which is within the error that PTX allows.

#include "cpu/lower/Passes.h"
#include "cpu/ptx/Modifiers.h"
#include "cpu/ptx/NarrowFloats.h"
#include "cpu/ptx/Translator.h"
#include "cpu/run/Rounding.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace warpheat::cpu::ptx {

using calls::FloatOp;

RoundingMode takeRounding(Translator &T) {
  return StringSwitch<RoundingMode>(
             T.takeOneOf({"rn", "rz", "rm", "rp", "approx", "full"}))
      .Case("rz", RoundingMode::TowardZero)
      .Case("rm", RoundingMode::TowardNegative)
      .Case("rp", RoundingMode::TowardPositive)
      .Default(RoundingMode::NearestTiesToEven);
}

static bool isHalf(const Type *Float) {
  return Float->getScalarType()->is16bitFPTy();
}

/// Applies .sat, which turns NaN into zero, or .relu, which keeps NaN.
static Value *clamp(Translator &T, Value *Result) {
  IRBuilderBase &B = T.B;
  Constant *Zero = ConstantFP::get(Result->getType(), 0);
  Constant *One = ConstantFP::get(Result->getType(), 1);
  if (T.take("relu"))
    return B.CreateSelect(B.CreateFCmpOLE(Result, Zero), Zero, Result);
  if (!T.take("sat"))
    return Result;
  return B.CreateSelect(
      B.CreateFCmpOGT(Result, Zero),
      B.CreateSelect(B.CreateFCmpOLT(Result, One), Result, One), Zero);
}

static Value *compute(Translator &T, FloatOp Op, SmallVector<Value *> In) {
  IRBuilderBase &B = T.B;
  if (const RoundingMode Mode = takeRounding(T);
      Mode != RoundingMode::NearestTiesToEven) {
    In.resize(3, In.front());
    if (In[0]->getType()->isFloatTy())
      return callHost(B, calls::computeRounded<float>, Op, Mode, In[0], In[1],
                      In[2]);
    if (In[0]->getType()->isDoubleTy())
      return callHost(B, calls::computeRounded<double>, Op, Mode, In[0], In[1],
                      In[2]);
    T.reject();
  }
  switch (Op) {
  case FloatOp::Add:
    return B.CreateFAdd(In[0], In[1]);
  case FloatOp::Subtract:
    return B.CreateFSub(In[0], In[1]);
  case FloatOp::Multiply:
    return B.CreateFMul(In[0], In[1]);
  case FloatOp::Divide:
    return B.CreateFDiv(In[0], In[1]);
  case FloatOp::Fma:
    return B.CreateFMA(In[0], In[1], In[2]);
  case FloatOp::Sqrt:
    return B.CreateUnaryIntrinsic(Intrinsic::sqrt, In[0]);
  }
  llvm_unreachable("no such operation");
}

/// Finishes an fma of halves, computed in doubles. The product is exact, but
/// the sum may round to a tie between two halves, so it is nudged towards the
/// exact sum.
static Value *fuseHalves(IRBuilderBase &B, Value *Product, Value *Addend) {
  Value *Sum = B.CreateFAdd(Product, Addend);
  Value *Added = B.CreateFSub(Sum, Product);
  Value *Lost = B.CreateFAdd(B.CreateFSub(Product, B.CreateFSub(Sum, Added)),
                             B.CreateFSub(Addend, Added));
  Value *Nudge = B.CreateCopySign(
      B.CreateFMul(Sum, ConstantFP::get(Sum->getType(), 0x1p-52)), Lost);
  return B.CreateSelect(
      B.CreateFCmpONE(Lost, ConstantFP::getZero(Sum->getType())),
      B.CreateFAdd(Sum, Nudge), Sum);
}

/// Returns the instruction's result, or null for an unknown opcode. \p In reads
/// a source operand, numbered from 1.
static Value *evaluate(Translator &T, function_ref<Value *(unsigned)> In) {
  IRBuilderBase &B = T.B;
  const StringRef Opcode = T.opcode();
  if (const auto Op = StringSwitch<std::optional<FloatOp>>(Opcode)
                          .Case("add", FloatOp::Add)
                          .Case("sub", FloatOp::Subtract)
                          .Case("mul", FloatOp::Multiply)
                          .Case("div", FloatOp::Divide)
                          .Default(std::nullopt))
    return compute(T, *Op, {In(1), In(2)});
  if (Opcode == "fma" || Opcode == "mad")
    return compute(T, FloatOp::Fma, {In(1), In(2), In(3)});
  if (Opcode == "sqrt")
    return compute(T, FloatOp::Sqrt, {In(1)});
  if (Opcode == "rcp" || Opcode == "rsqrt") {
    Value *Divisor =
        Opcode == "rcp" ? In(1) : compute(T, FloatOp::Sqrt, {In(1)});
    return compute(T, FloatOp::Divide,
                   {ConstantFP::get(Divisor->getType(), 1), Divisor});
  }
  if (Opcode == "neg")
    return B.CreateFNeg(In(1));
  if (Opcode == "copysign")
    return B.CreateCopySign(In(2), In(1));
  if (Opcode == "min" || Opcode == "max") {
    if (T.take("NaN"))
      return Opcode == "min" ? B.CreateMinimum(In(1), In(2))
                             : B.CreateMaximum(In(1), In(2));
    return Opcode == "min" ? B.CreateMinimumNum(In(1), In(2))
                           : B.CreateMaximumNum(In(1), In(2));
  }
  const auto Function = StringSwitch<Intrinsic::ID>(Opcode)
                            .Case("abs", Intrinsic::fabs)
                            .Case("ex2", Intrinsic::exp2)
                            .Case("lg2", Intrinsic::log2)
                            .Case("sin", Intrinsic::sin)
                            .Case("cos", Intrinsic::cos)
                            .Case("tanh", Intrinsic::tanh)
                            .Default(Intrinsic::not_intrinsic);
  T.take("approx");
  return Function ? B.CreateUnaryIntrinsic(Function, In(1)) : nullptr;
}

static void translateArithmetic(Translator &T) {
  IRBuilderBase &B = T.B;
  Type *Ty = T.takeType().Bits;
  // Halves are computed in a type so wide that rounding twice does no harm.
  Type *Working = isHalf(Ty)
                      ? Ty->getWithNewType(T.opcode() == "fma" ? B.getDoubleTy()
                                                               : B.getFloatTy())
                      : Ty;
  const bool Flushes = T.take("ftz");
  auto Flush = [&](Value *V) { return Flushes ? flushed(B, V) : V; };
  auto In = [&](unsigned Index) {
    return B.CreateFPExt(Flush(T.read(Index, Ty)), Working);
  };
  Value *Result = isHalf(Ty) && T.opcode() == "fma" && T.take("rn")
                      ? fuseHalves(B, B.CreateFMul(In(1), In(2)), In(3))
                      : evaluate(T, In);
  if (!Result ||
      (T.numOperands() > 3 && !is_contained({"fma", "mad"}, T.opcode())))
    return T.reject();
  T.write(Flush(B.CreateFPTrunc(clamp(T, Result), Ty)));
}

static Value *convertToFloat(IRBuilderBase &B, Value *From, bool Signed,
                             Type *To, RoundingMode Mode) {
  const bool Nearest = Mode == RoundingMode::NearestTiesToEven;
  Value *Bits = nullptr;
  if (From->getType()->isIntegerTy()) {
    if (Nearest && !isHalf(To))
      return Signed ? B.CreateSIToFP(From, To) : B.CreateUIToFP(From, To);
    Bits = callHost(B, calls::convertRounded,
                    B.CreateIntCast(From, B.getInt64Ty(), Signed), Signed,
                    &To->getFltSemantics(), Mode);
  } else {
    if (Nearest)
      return B.CreateFPCast(From, To);
    Bits =
        callHost(B, calls::narrowRounded, B.CreateFPExt(From, B.getDoubleTy()),
                 &To->getFltSemantics(), Mode);
  }
  return B.CreateBitCast(
      B.CreateTrunc(Bits, B.getIntNTy(To->getPrimitiveSizeInBits())), To);
}

static void translateConversion(Translator &T) {
  if (translateNarrowConversion(T))
    return;
  IRBuilderBase &B = T.B;
  const PtxType To = T.takeType();
  const PtxType From = T.takeType();
  if (From.Bits->isVectorTy())
    return T.reject();
  const bool Flushes = T.take("ftz");
  auto Flush = [&](Value *V) {
    return Flushes && V->getType()->isFloatTy() ? flushed(B, V) : V;
  };
  auto Source = [&](unsigned Index) {
    Value *Read = Flush(T.read(Index, From.Bits));
    return isHalf(From.Bits) ? B.CreateFPExt(Read, B.getFloatTy()) : Read;
  };

  Value *First = Source(1);
  if (Value *Rounded = From.isFloat() ? roundToIntegral(T, First) : nullptr)
    First = Rounded;
  if (!To.isFloat()) {
    T.take("sat");
    return T.write(To.Signed ? B.CreateFPToSI(First, To.Bits)
                             : B.CreateFPToUI(First, To.Bits),
                   To.Signed);
  }
  const RoundingMode Mode = takeRounding(T);
  auto Convert = [&](Value *V) {
    return Flush(
        convertToFloat(B, V, From.Signed, To.Bits->getScalarType(), Mode));
  };
  Value *Result = Convert(First);
  // The first source is the upper half of a pair.
  if (To.Bits->isVectorTy())
    Result = B.CreateInsertElement(B.CreateVectorSplat(2, Convert(Source(2))),
                                   Result, 1);
  T.write(clamp(T, Result));
}

static void translateClassTest(Translator &T) {
  const FPClassTest Classes =
      StringSwitch<FPClassTest>(
          T.takeOneOf({"finite", "infinite", "number", "notanumber", "normal",
                       "subnormal"}))
          .Case("finite", fcFinite)
          .Case("infinite", fcInf)
          .Case("number", ~fcNan)
          .Case("notanumber", fcNan)
          .Case("normal", fcNormal | fcZero)
          .Default(fcSubnormal);
  T.write(T.B.createIsFPClass(T.read(1, T.takeType().Bits), Classes));
}

bool translateFloat(Translator &T) {
  if (!T.hasFloatType())
    return false;
  if (T.opcode() == "cvt")
    translateConversion(T);
  else if (T.opcode() == "testp")
    translateClassTest(T);
  else
    translateArithmetic(T);
  return true;
}

} // namespace warpheat::cpu::ptx
