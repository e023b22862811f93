// Integer arithmetic wraps, and a shift may be by any amount. So nothing here
// has nsw, nuw or exact, and no result is poison. Division is not here, since
// LLVM's is undefined for zero; see passes/target/PtxDivisions.cpp.

#include "lift/Translator.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace warpheat::lift {

Value *shift(IRBuilderBase &B, Instruction::BinaryOps Kind, Value *Bits,
             Value *Count) {
  Type *Of = Bits->getType();
  const unsigned Width = Of->getIntegerBitWidth();
  Constant *Zero = Constant::getNullValue(Of);
  if (const auto *Known = dyn_cast<ConstantInt>(Count))
    return Known->uge(Width) && Kind != Instruction::AShr
               ? Zero
               : B.CreateBinOp(
                     Kind, Bits,
                     ConstantInt::get(Of, Known->getLimitedValue(Width - 1)));
  if (Kind == Instruction::AShr)
    return B.CreateAShr(Bits, B.CreateZExtOrTrunc(B.CreateBinaryIntrinsic(
                                                      Intrinsic::umin, Count,
                                                      B.getInt32(Width - 1)),
                                                  Of));
  // The NVPTX back end turns this form back into one instruction.
  return B.CreateSelect(
      B.CreateICmpULT(Count, B.getInt32(Width)),
      B.CreateBinOp(Kind, Bits, B.CreateZExtOrTrunc(Count, Of)), Zero);
}

namespace {

class IntegerOp {
public:
  explicit IntegerOp(Translator &T) : T(T), B(T.B), Of(T.takeType()) {}

  Value *addOrSubtract();
  Value *multiply();
  Value *extreme();
  Value *unary();
  Value *logic();
  Value *plainShift();
  Value *funnelShift();
  Value *countBits();
  Value *extractField();
  Value *insertField();
  Value *convert();

  bool isSigned() const { return Of.Signed; }

private:
  Value *in(unsigned Index) { return T.read(Index, Of.Bits); }
  /// A bit field's position and length are each one byte.
  Value *lowByte(unsigned Index) { return B.CreateAnd(T.read32(Index), 0xff); }
  Value *lowBits(Value *Count);
  Value *sum(Value *Left, Value *Right, bool Subtracts);

  Translator &T;
  IRBuilderBase &B;
  PtxType Of;
};

} // namespace

Value *IntegerOp::lowBits(Value *Count) {
  return B.CreateNot(
      shift(B, Instruction::Shl, Constant::getAllOnesValue(Of.Bits), Count));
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
  Value *Left = in(1);
  Value *Right = in(2);
  if (!T.take("sat"))
    return sum(Left, Right, Subtracts);
  return B.CreateBinaryIntrinsic(
      Subtracts ? Intrinsic::ssub_sat : Intrinsic::sadd_sat, Left, Right);
}

Value *IntegerOp::multiply() {
  const StringRef Part = T.takeOneOf({"lo", "hi", "wide"});
  if (Part.empty())
    T.reject();
  Type *Working = Part == "lo" ? Of.Bits : Of.Bits->getExtendedType();
  Value *Left = B.CreateIntCast(in(1), Working, Of.Signed);
  Value *Product =
      B.CreateMul(Left, B.CreateIntCast(in(2), Working, Of.Signed));
  if (Part == "hi")
    Product = B.CreateTrunc(B.CreateLShr(Product, Of.width()), Of.Bits);
  return T.opcode() == "mul"
             ? Product
             : sum(Product, T.read(3, Product->getType()), /*Subtracts=*/false);
}

Value *IntegerOp::extreme() {
  const Intrinsic::ID Least = Of.Signed ? Intrinsic::smin : Intrinsic::umin;
  const Intrinsic::ID Most = Of.Signed ? Intrinsic::smax : Intrinsic::umax;
  Value *Left = in(1);
  Value *Result =
      B.CreateBinaryIntrinsic(T.opcode() == "min" ? Least : Most, Left, in(2));
  return T.take("relu") ? B.CreateBinaryIntrinsic(
                              Most, Result, Constant::getNullValue(Of.Bits))
                        : Result;
}

Value *IntegerOp::unary() {
  if (T.opcode() == "abs")
    return B.CreateBinaryIntrinsic(Intrinsic::abs, in(1), B.getFalse());
  if (T.opcode() == "brev")
    return B.CreateUnaryIntrinsic(Intrinsic::bitreverse, in(1));
  if (T.opcode() == "cnot")
    return B.CreateZExt(B.CreateIsNull(in(1)), Of.Bits);
  return T.opcode() == "neg" ? B.CreateNeg(in(1)) : B.CreateNot(in(1));
}

Value *IntegerOp::logic() {
  const auto Kind = StringSwitch<Instruction::BinaryOps>(T.opcode())
                        .Case("and", Instruction::And)
                        .Case("or", Instruction::Or)
                        .Default(Instruction::Xor);
  Value *Left = in(1);
  return B.CreateBinOp(Kind, Left, in(2));
}

Value *IntegerOp::plainShift() {
  const auto Right = Of.Signed ? Instruction::AShr : Instruction::LShr;
  Value *Bits = in(1);
  return shift(B, T.opcode() == "shl" ? Instruction::Shl : Right, Bits,
               T.read32(2));
}

Value *IntegerOp::funnelShift() {
  const bool IsLeft = T.takeOneOf({"l", "r"}) == "l";
  Value *Low = in(1);
  Value *High = in(2);
  Value *Count = in(3);
  Value *Wrapped = B.CreateIntrinsic(IsLeft ? Intrinsic::fshl : Intrinsic::fshr,
                                     Of.Bits, {High, Low, Count});
  if (T.takeOneOf({"wrap", "clamp"}) == "wrap")
    return Wrapped;
  return B.CreateSelect(
      B.CreateICmpULT(Count, T.convert(B.getInt32(Of.width()), Of.Bits)),
      Wrapped, IsLeft ? Low : High);
}

Value *IntegerOp::countBits() {
  return T.opcode() == "popc"
             ? B.CreateUnaryIntrinsic(Intrinsic::ctpop, in(1))
             : B.CreateBinaryIntrinsic(Intrinsic::ctlz, in(1), B.getFalse());
}

Value *IntegerOp::extractField() {
  Value *Bits = in(1);
  Value *Field = shift(B, Of.Signed ? Instruction::AShr : Instruction::LShr,
                       Bits, lowByte(2));
  Value *Length = lowByte(3);
  if (!Of.Signed)
    return B.CreateAnd(Field, lowBits(Length));
  Value *Width = B.getInt32(Of.width());
  Value *Spare = B.CreateSelect(B.CreateICmpULT(Length, Width),
                                B.CreateSub(Width, Length), B.getInt32(0));
  return shift(B, Instruction::AShr, shift(B, Instruction::Shl, Field, Spare),
               Spare);
}

Value *IntegerOp::insertField() {
  Value *Start = lowByte(3);
  Value *Mask = shift(B, Instruction::Shl, lowBits(lowByte(4)), Start);
  Value *Field = B.CreateAnd(shift(B, Instruction::Shl, in(1), Start), Mask);
  Value *Base = in(2);
  return B.CreateOr(Field, B.CreateAnd(Base, B.CreateNot(Mask)));
}

Value *IntegerOp::convert() {
  const PtxType From = T.takeType();
  Value *Source = T.read(1, From.Bits);
  if (!T.take("sat"))
    return B.CreateIntCast(Source, Of.Bits, From.Signed);
  const unsigned Width = std::max(Of.width(), From.width());
  Value *Clamped = B.CreateIntCast(Source, B.getIntNTy(Width), From.Signed);
  if (From.Signed)
    Clamped = B.CreateBinaryIntrinsic(
        Intrinsic::smax, Clamped,
        B.getInt(Of.Signed ? APInt::getSignedMinValue(Of.width()).sext(Width)
                           : APInt::getZero(Width)));
  const APInt Most =
      APInt::getLowBitsSet(Width, Of.width() - (Of.Signed ? 1 : 0));
  return B.CreateTrunc(B.CreateBinaryIntrinsic(From.Signed && Of.Signed
                                                   ? Intrinsic::smin
                                                   : Intrinsic::umin,
                                               Clamped, B.getInt(Most)),
                       Of.Bits);
}

bool translateInteger(Translator &T) {
  using Op = IntegerOp;
  const auto Translate =
      StringSwitch<Value *(Op::*)()>(T.opcode())
          .Cases({"add", "addc", "sub", "subc"}, &Op::addOrSubtract)
          .Cases({"mul", "mad", "madc"}, &Op::multiply)
          .Cases({"min", "max"}, &Op::extreme)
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
