// Integer arithmetic wraps, and a shift may be by any amount. So nothing here
// has nsw, nuw or exact, and no result is poison. Division is not here, since
// LLVM's is undefined for zero; see passes/target/PtxDivisions.cpp.

#include "lift/Translator.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace warpheat::lift {

Value *shift(IRBuilderBase &B, Instruction::BinaryOps Kind, Value *Bits,
             Value *Count) {
  Type *Ty = Bits->getType();
  const unsigned Width = Ty->getIntegerBitWidth();
  Constant *Zero = Constant::getNullValue(Ty);
  if (const auto *ConstantCount = dyn_cast<ConstantInt>(Count))
    return ConstantCount->uge(Width) && Kind != Instruction::AShr
               ? Zero
               : B.CreateBinOp(
                     Kind, Bits,
                     ConstantInt::get(
                         Ty, ConstantCount->getLimitedValue(Width - 1)));
  if (Kind == Instruction::AShr)
    return B.CreateAShr(Bits, B.CreateZExtOrTrunc(B.CreateBinaryIntrinsic(
                                                      Intrinsic::umin, Count,
                                                      B.getInt32(Width - 1)),
                                                  Ty));
  // The NVPTX back end turns this form back into one instruction.
  return B.CreateSelect(
      B.CreateICmpULT(Count, B.getInt32(Width)),
      B.CreateBinOp(Kind, Bits, B.CreateZExtOrTrunc(Count, Ty)), Zero);
}

namespace {

class IntegerOp {
public:
  explicit IntegerOp(Translator &T) : T(T), B(T.B), Ty(T.takeType()) {}

  Value *addOrSubtract();
  Value *multiply();
  Value *minOrMax();
  Value *unary();
  Value *logic();
  Value *plainShift();
  Value *funnelShift();
  Value *countBits();
  Value *extractField();
  Value *insertField();
  Value *convert();

  bool isSigned() const { return Ty.Signed; }

private:
  Value *source(unsigned Index) { return T.read(Index, Ty.Bits); }
  /// A bit field's position and length are each one byte.
  Value *lowByte(unsigned Index) { return B.CreateAnd(T.read32(Index), 0xff); }
  Value *lowBits(Value *Count);
  Value *sum(Value *Left, Value *Right, bool Subtracts);

  Translator &T;
  IRBuilderBase &B;
  PtxType Ty;
};

} // namespace

Value *IntegerOp::lowBits(Value *Count) {
  return B.CreateNot(
      shift(B, Instruction::Shl, Constant::getAllOnesValue(Ty.Bits), Count));
}

/// A GPU subtracts by adding the complement and one, and its flag is the carry
/// of that sum. Code that mixes sub.cc with addc relies on this.
Value *IntegerOp::sum(Value *Left, Value *Right, bool Subtracts) {
  const bool TakesCarry = T.opcode().ends_with("c");
  const bool GivesCarry = T.take("cc");
  if (!TakesCarry && !GivesCarry)
    return Subtracts ? B.CreateSub(Left, Right) : B.CreateAdd(Left, Right);
  Value *CarryIn = TakesCarry ? B.CreateLoad(B.getInt1Ty(), T.carryFlag())
                              : cast<Value>(B.getInt1(Subtracts));
  Value *Partial = B.CreateAdd(Left, Subtracts ? B.CreateNot(Right) : Right);
  Value *Total = B.CreateAdd(Partial, B.CreateZExt(CarryIn, Left->getType()));
  if (GivesCarry) {
    Value *FirstWraps = B.CreateICmpULT(Partial, Left);
    B.CreateStore(B.CreateOr(FirstWraps, B.CreateICmpULT(Total, Partial)),
                  T.carryFlag());
  }
  return Total;
}

Value *IntegerOp::addOrSubtract() {
  const bool Subtracts = T.opcode().starts_with("sub");
  Value *Left = source(1);
  Value *Right = source(2);
  if (!T.take("sat"))
    return sum(Left, Right, Subtracts);
  return B.CreateBinaryIntrinsic(
      Subtracts ? Intrinsic::ssub_sat : Intrinsic::sadd_sat, Left, Right);
}

Value *IntegerOp::multiply() {
  const StringRef Part = T.takeOneOf({"lo", "hi", "wide"});
  if (Part.empty())
    T.reject();
  Type *ProductTy = Part == "lo" ? Ty.Bits : Ty.Bits->getExtendedType();
  Value *Left = B.CreateIntCast(source(1), ProductTy, Ty.Signed);
  Value *Product =
      B.CreateMul(Left, B.CreateIntCast(source(2), ProductTy, Ty.Signed));
  if (Part == "hi")
    Product = B.CreateTrunc(B.CreateLShr(Product, Ty.width()), Ty.Bits);
  return T.opcode() == "mul"
             ? Product
             : sum(Product, T.read(3, Product->getType()), /*Subtracts=*/false);
}

Value *IntegerOp::minOrMax() {
  const Intrinsic::ID Min = Ty.Signed ? Intrinsic::smin : Intrinsic::umin;
  const Intrinsic::ID Max = Ty.Signed ? Intrinsic::smax : Intrinsic::umax;
  Value *Left = source(1);
  Value *Result =
      B.CreateBinaryIntrinsic(T.opcode() == "min" ? Min : Max, Left, source(2));
  return T.take("relu") ? B.CreateBinaryIntrinsic(
                              Max, Result, Constant::getNullValue(Ty.Bits))
                        : Result;
}

Value *IntegerOp::unary() {
  if (T.opcode() == "abs")
    return B.CreateBinaryIntrinsic(Intrinsic::abs, source(1), B.getFalse());
  if (T.opcode() == "brev")
    return B.CreateUnaryIntrinsic(Intrinsic::bitreverse, source(1));
  if (T.opcode() == "cnot")
    return B.CreateZExt(B.CreateIsNull(source(1)), Ty.Bits);
  return T.opcode() == "neg" ? B.CreateNeg(source(1)) : B.CreateNot(source(1));
}

Value *IntegerOp::logic() {
  const auto Kind = StringSwitch<Instruction::BinaryOps>(T.opcode())
                        .Case("and", Instruction::And)
                        .Case("or", Instruction::Or)
                        .Default(Instruction::Xor);
  Value *Left = source(1);
  return B.CreateBinOp(Kind, Left, source(2));
}

Value *IntegerOp::plainShift() {
  const auto Right = Ty.Signed ? Instruction::AShr : Instruction::LShr;
  Value *Bits = source(1);
  return shift(B, T.opcode() == "shl" ? Instruction::Shl : Right, Bits,
               T.read32(2));
}

Value *IntegerOp::funnelShift() {
  const bool IsLeft = T.takeOneOf({"l", "r"}) == "l";
  Value *Low = source(1);
  Value *High = source(2);
  Value *Count = source(3);
  Value *Wrapped = B.CreateIntrinsic(IsLeft ? Intrinsic::fshl : Intrinsic::fshr,
                                     Ty.Bits, {High, Low, Count});
  if (T.takeOneOf({"wrap", "clamp"}) == "wrap")
    return Wrapped;
  return B.CreateSelect(
      B.CreateICmpULT(Count, T.convert(B.getInt32(Ty.width()), Ty.Bits)),
      Wrapped, IsLeft ? Low : High);
}

Value *IntegerOp::countBits() {
  return T.opcode() == "popc"
             ? B.CreateUnaryIntrinsic(Intrinsic::ctpop, source(1))
             : B.CreateBinaryIntrinsic(Intrinsic::ctlz, source(1),
                                       B.getFalse());
}

Value *IntegerOp::extractField() {
  Value *Bits = source(1);
  Value *Field = shift(B, Ty.Signed ? Instruction::AShr : Instruction::LShr,
                       Bits, lowByte(2));
  Value *Length = lowByte(3);
  if (!Ty.Signed)
    return B.CreateAnd(Field, lowBits(Length));
  Value *Width = B.getInt32(Ty.width());
  Value *Spare = B.CreateSelect(B.CreateICmpULT(Length, Width),
                                B.CreateSub(Width, Length), B.getInt32(0));
  return shift(B, Instruction::AShr, shift(B, Instruction::Shl, Field, Spare),
               Spare);
}

Value *IntegerOp::insertField() {
  Value *Start = lowByte(3);
  Value *Mask = shift(B, Instruction::Shl, lowBits(lowByte(4)), Start);
  Value *Field =
      B.CreateAnd(shift(B, Instruction::Shl, source(1), Start), Mask);
  Value *Base = source(2);
  return B.CreateOr(Field, B.CreateAnd(Base, B.CreateNot(Mask)));
}

Value *IntegerOp::convert() {
  const PtxType From = T.takeType();
  Value *Source = T.read(1, From.Bits);
  if (!T.take("sat"))
    return B.CreateIntCast(Source, Ty.Bits, From.Signed);
  const unsigned Width = std::max(Ty.width(), From.width());
  Value *Clamped = B.CreateIntCast(Source, B.getIntNTy(Width), From.Signed);
  if (From.Signed)
    Clamped = B.CreateBinaryIntrinsic(
        Intrinsic::smax, Clamped,
        B.getInt(Ty.Signed ? APInt::getSignedMinValue(Ty.width()).sext(Width)
                           : APInt::getZero(Width)));
  const APInt Max =
      APInt::getLowBitsSet(Width, Ty.width() - (Ty.Signed ? 1 : 0));
  return B.CreateTrunc(B.CreateBinaryIntrinsic(From.Signed && Ty.Signed
                                                   ? Intrinsic::smin
                                                   : Intrinsic::umin,
                                               Clamped, B.getInt(Max)),
                       Ty.Bits);
}

bool translateInteger(Translator &T) {
  using Op = IntegerOp;
  const auto Translate =
      StringSwitch<Value *(Op::*)()>(T.opcode())
          .Cases({"add", "addc", "sub", "subc"}, &Op::addOrSubtract)
          .Cases({"mul", "mad", "madc"}, &Op::multiply)
          .Cases({"min", "max"}, &Op::minOrMax)
          .Cases({"abs", "neg", "not", "cnot", "brev"}, &Op::unary)
          .Cases({"and", "or", "xor"}, &Op::logic)
          .Cases({"shl", "shr"}, &Op::plainShift)
          .Case("shf", &Op::funnelShift)
          .Cases({"popc", "clz"}, &Op::countBits)
          .Case("bfe", &Op::extractField)
          .Case("bfi", &Op::insertField)
          .Case("cvt", &Op::convert)
          .Default(nullptr);
  if (!Translate || T.hasFloatType())
    return false;
  Op Typed(T);
  T.write((Typed.*Translate)(), Typed.isSigned());
  return true;
}

} // namespace warpheat::lift
