// LLVM's floating-point instructions round to nearest and keep denormals. So an
// instruction with any other rounding, or with .ftz, .sat or .approx, is left
// with a modifier that nothing consumes, and stays as inline PTX. So does a
// conversion to an integer, which saturates where LLVM's is undefined.

#include "lift/FunctionLifter.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace warpheat::lift {

static Value *convert(Translator &T) {
  IRBuilderBase &B = T.B;
  const PtxType To = T.takeType();
  const PtxType From = T.takeType();
  if (!To.isFloat())
    return nullptr;
  Value *Source = T.read(1, From.Bits);
  if (From.Bits == To.Bits)
    return roundToIntegral(T, Source);
  T.take("rn");
  if (From.isFloat())
    return B.CreateFPCast(Source, To.Bits);
  return From.Signed ? B.CreateSIToFP(Source, To.Bits)
                     : B.CreateUIToFP(Source, To.Bits);
}

/// Without a rounding modifier, ptxas may fuse a multiply with an add.
static Value *createFusableOp(Translator &T, Instruction::BinaryOps Kind,
                              ArrayRef<Value *> Sources) {
  FastMathFlags Flags;
  Flags.setAllowContract(!T.take("rn"));
  return T.B.CreateBinOpFMF(Kind, Sources[0], Sources[1], Flags);
}

/// Returns null for an instruction that LLVM does not have.
static Value *compute(Translator &T, ArrayRef<Value *> Sources) {
  IRBuilderBase &B = T.B;
  auto Is = [&](StringRef Opcode, size_t NumSources) {
    return T.opcode() == Opcode && Sources.size() == NumSources;
  };
  if (Is("add", 2))
    return createFusableOp(T, Instruction::FAdd, Sources);
  if (Is("sub", 2))
    return createFusableOp(T, Instruction::FSub, Sources);
  if (Is("mul", 2))
    return createFusableOp(T, Instruction::FMul, Sources);
  if (Is("neg", 1))
    return B.CreateFNeg(Sources[0]);
  if (Is("abs", 1))
    return B.CreateUnaryIntrinsic(Intrinsic::fabs, Sources[0]);
  if (Is("copysign", 2))
    return B.CreateCopySign(Sources[1], Sources[0]);
  if (Is("min", 2))
    return B.CreateMinimumNum(Sources[0], Sources[1]);
  if (Is("max", 2))
    return B.CreateMaximumNum(Sources[0], Sources[1]);
  if (!T.take("rn"))
    return nullptr;
  if (Is("fma", 3) || Is("mad", 3))
    return B.CreateFMA(Sources[0], Sources[1], Sources[2]);
  if (Is("div", 2))
    return B.CreateFDiv(Sources[0], Sources[1]);
  if (Is("rcp", 1))
    return B.CreateFDiv(ConstantFP::get(Sources[0]->getType(), 1), Sources[0]);
  return Is("sqrt", 1) ? B.CreateUnaryIntrinsic(Intrinsic::sqrt, Sources[0])
                       : nullptr;
}

bool translateExactFloat(Translator &T) {
  if (!T.hasFloatType())
    return false;
  Value *Result = nullptr;
  if (T.opcode() == "cvt") {
    Result = convert(T);
  } else if (Type *Ty = T.takeType().Bits; Ty->isFloatingPointTy()) {
    SmallVector<Value *> Sources;
    for (unsigned I = 1; I < T.numOperands(); ++I)
      Sources.push_back(T.read(I, Ty));
    Result = compute(T, Sources);
  }
  if (Result)
    T.write(Result);
  else
    T.reject();
  return true;
}

} // namespace warpheat::lift
