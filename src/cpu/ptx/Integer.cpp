// Integer arithmetic and bit operations. Shifts by the width or more, and
// division by zero, are given their GPU meaning by a later pass.

#include "cpu/ptx/Translator.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace warpheat::cpu::ptx {
namespace {

class IntegerOp {
public:
  explicit IntegerOp(Translator &T) : T(T), B(T.B), Of(T.takeType()) {}

  Value *addOrSubtract();
  Value *multiply();
  Value *divide();
  Value *extreme();
  Value *unary();
  Value *logic();
  Value *lookUp();
  Value *shift();
  Value *funnelShift();
  Value *countBits();
  Value *findSetBit();
  Value *bitField();
  Value *mask();
  Value *permute();
  Value *dotProduct();
  Value *absoluteDifference();

private:
  Value *in(unsigned Index) { return T.read(Index, Of.Bits); }
  Value *constant(uint64_t Number) const {
    return ConstantInt::get(Of.Bits, Number);
  }
  /// A 32-bit count of bits, at most the width, in the instruction's type.
  Value *clamped(Value *Count);
  Value *lowBits(Value *Count);
  Value *withCarry(Value *Left, Value *Right, bool Subtract);

  Translator &T;
  IRBuilderBase &B;
  PtxType Of;
};

} // namespace

Value *IntegerOp::clamped(Value *Count) {
  return B.CreateZExtOrTrunc(
      B.CreateBinaryIntrinsic(Intrinsic::umin, Count, B.getInt32(Of.width())),
      Of.Bits);
}

/// Clamped counts may be constants, and a constant shift must be in range.
static Value *shiftBy(IRBuilderBase &B, Instruction::BinaryOps Op, Value *Bits,
                      Value *Count) {
  Type *Wide = Bits->getType()->getExtendedType();
  return B.CreateTrunc(
      B.CreateBinOp(Op, B.CreateIntCast(Bits, Wide, Op == Instruction::AShr),
                    B.CreateZExt(Count, Wide)),
      Bits->getType());
}

Value *IntegerOp::lowBits(Value *Count) {
  return B.CreateSub(shiftBy(B, Instruction::Shl, constant(1), Count),
                     constant(1));
}

Value *IntegerOp::withCarry(Value *Left, Value *Right, bool Subtract) {
  const auto Op = Subtract ? Instruction::Sub : Instruction::Add;
  Type *Narrow = Left->getType();
  Type *Wide = Narrow->getExtendedType();
  Value *Sum =
      B.CreateBinOp(Op, B.CreateZExt(Left, Wide), B.CreateZExt(Right, Wide));
  if (T.opcode().ends_with("c"))
    Sum = B.CreateBinOp(
        Op, Sum,
        B.CreateZExt(B.CreateLoad(B.getInt1Ty(), T.carryFlag()), Wide));
  if (T.take("cc"))
    B.CreateStore(
        B.CreateIsNotNull(B.CreateLShr(Sum, Narrow->getIntegerBitWidth())),
        T.carryFlag());
  return B.CreateTrunc(Sum, Narrow);
}

Value *IntegerOp::addOrSubtract() {
  const bool Subtract = T.opcode().starts_with("sub");
  if (T.take("sat"))
    return B.CreateBinaryIntrinsic(
        Subtract ? Intrinsic::ssub_sat : Intrinsic::sadd_sat, in(1), in(2));
  return withCarry(in(1), in(2), Subtract);
}

Value *IntegerOp::multiply() {
  const bool Short = T.opcode().ends_with("24");
  Type *Wide = Of.Bits->getExtendedType();
  auto Factor = [&](unsigned Index) {
    return B.CreateIntCast(T.read(Index, Short ? B.getIntNTy(24) : Of.Bits),
                           Wide, Of.Signed);
  };
  Value *Product = B.CreateMul(Factor(1), Factor(2));
  const StringRef Part = T.takeOneOf({"lo", "hi", "wide"});
  if (Part == "hi")
    Product = B.CreateLShr(Product, Short ? 16 : Of.width());
  if (Part != "wide")
    Product = B.CreateTrunc(Product, Of.Bits);
  return T.opcode().starts_with("mad")
             ? withCarry(Product, T.read(3, Product->getType()), false)
             : Product;
}

Value *IntegerOp::divide() {
  if (T.opcode() == "div")
    return Of.Signed ? B.CreateSDiv(in(1), in(2)) : B.CreateUDiv(in(1), in(2));
  return Of.Signed ? B.CreateSRem(in(1), in(2)) : B.CreateURem(in(1), in(2));
}

Value *IntegerOp::extreme() {
  const Intrinsic::ID Least = Of.Signed ? Intrinsic::smin : Intrinsic::umin;
  const Intrinsic::ID Most = Of.Signed ? Intrinsic::smax : Intrinsic::umax;
  Value *Result =
      B.CreateBinaryIntrinsic(T.opcode() == "min" ? Least : Most, in(1), in(2));
  return T.take("relu") ? B.CreateBinaryIntrinsic(Most, Result, constant(0))
                        : Result;
}

Value *IntegerOp::unary() {
  if (T.opcode() == "abs")
    return B.CreateBinaryIntrinsic(Intrinsic::abs, in(1), B.getFalse());
  if (T.opcode() == "brev")
    return B.CreateUnaryIntrinsic(Intrinsic::bitreverse, in(1));
  return T.opcode() == "neg" ? B.CreateNeg(in(1)) : B.CreateNot(in(1));
}

Value *IntegerOp::logic() {
  if (T.opcode() == "xor")
    return B.CreateXor(in(1), in(2));
  return T.opcode() == "or" ? B.CreateOr(in(1), in(2))
                            : B.CreateAnd(in(1), in(2));
}

/// lop3: bit abc of the table is the result where the inputs are a, b and c.
Value *IntegerOp::lookUp() {
  Value *Result = constant(0);
  for (unsigned Row = 0; Row < 8; ++Row) {
    Value *Term = B.CreateNeg(B.CreateAnd(B.CreateLShr(in(4), Row), 1));
    for (unsigned Input = 1; Input <= 3; ++Input)
      Term = B.CreateAnd(Term, (Row >> (3 - Input) & 1) != 0
                                   ? in(Input)
                                   : B.CreateNot(in(Input)));
    Result = B.CreateOr(Result, Term);
  }
  return Result;
}

Value *IntegerOp::shift() {
  const auto Right = Of.Signed ? Instruction::AShr : Instruction::LShr;
  return shiftBy(B, T.opcode() == "shl" ? Instruction::Shl : Right, in(1),
                 clamped(T.read32(2)));
}

Value *IntegerOp::funnelShift() {
  Type *Wide = Of.Bits->getExtendedType();
  Value *Count = B.CreateZExt(T.takeOneOf({"wrap", "clamp"}) == "wrap"
                                  ? B.CreateAnd(in(3), Of.width() - 1)
                                  : clamped(T.read32(3)),
                              Wide);
  Value *Both = B.CreateOr(B.CreateZExt(in(1), Wide),
                           B.CreateShl(B.CreateZExt(in(2), Wide), Of.width()));
  return B.CreateTrunc(T.takeOneOf({"l", "r"}) == "l"
                           ? B.CreateLShr(B.CreateShl(Both, Count), Of.width())
                           : B.CreateLShr(Both, Count),
                       Of.Bits);
}

Value *IntegerOp::countBits() {
  if (T.opcode() == "popc")
    return B.CreateUnaryIntrinsic(Intrinsic::ctpop, in(1));
  Value *Bits = in(1);
  if (Of.Signed)
    Bits = B.CreateXor(Bits, B.CreateAShr(Bits, Of.width() - 1));
  Value *Zeros = B.CreateBinaryIntrinsic(Intrinsic::ctlz, Bits, B.getFalse());
  if (T.opcode() == "clz")
    return Zeros;
  return B.CreateSelect(
      B.CreateIsNull(Bits), Constant::getAllOnesValue(Of.Bits),
      T.take("shiftamt") ? Zeros
                         : B.CreateSub(constant(Of.width() - 1), Zeros));
}

/// The position of the Nth set bit from \p Base, going down if N is negative.
static uint32_t nthSetBit(uint32_t Bits, uint32_t Base, int32_t N) {
  if (N == 0)
    return Base < 32 && (Bits >> Base & 1) != 0 ? Base : UINT32_MAX;
  const int32_t Step = N < 0 ? -1 : 1;
  for (uint32_t At = Base; At < 32; At += Step) {
    N -= (Bits >> At & 1) != 0 ? Step : 0;
    if (N == 0)
      return At;
  }
  return UINT32_MAX;
}

Value *IntegerOp::findSetBit() {
  return callHost(B, nthSetBit, T.read32(1), T.read32(2), T.read32(3));
}

Value *IntegerOp::bitField() {
  const unsigned First = T.opcode() == "bfi" ? 3 : 2;
  Value *Start = clamped(B.CreateAnd(T.read32(First), 0xff));
  Value *Length = clamped(B.CreateAnd(T.read32(First + 1), 0xff));
  Value *Mask = lowBits(Length);
  if (T.opcode() == "bfi") {
    Mask = shiftBy(B, Instruction::Shl, Mask, Start);
    return B.CreateOr(
        B.CreateAnd(shiftBy(B, Instruction::Shl, in(1), Start), Mask),
        B.CreateAnd(in(2), B.CreateNot(Mask)));
  }
  if (!Of.Signed)
    return B.CreateAnd(shiftBy(B, Instruction::LShr, in(1), Start), Mask);
  Value *Spare = B.CreateSub(constant(Of.width()), Length);
  Value *Field = shiftBy(B, Instruction::AShr, in(1), Start);
  return shiftBy(B, Instruction::AShr,
                 shiftBy(B, Instruction::Shl, Field, Spare), Spare);
}

Value *IntegerOp::mask() {
  const bool Wraps = T.takeOneOf({"wrap", "clamp"}) == "wrap";
  auto Count = [&](unsigned Index) {
    return Wraps ? B.CreateAnd(in(Index), Of.width() - 1)
                 : clamped(T.read32(Index));
  };
  return shiftBy(B, Instruction::Shl, lowBits(Count(2)), Count(1));
}

/// Each four bits choose one of eight bytes, or that byte's sign.
Value *IntegerOp::permute() {
  Value *Bytes =
      B.CreateOr(B.CreateZExt(in(1), B.getInt64Ty()),
                 B.CreateShl(B.CreateZExt(in(2), B.getInt64Ty()), 32));
  Value *Result = constant(0);
  for (uint64_t I = 0; I < 4; ++I) {
    Value *Choice = B.CreateLShr(T.read(3, B.getInt64Ty()), 4 * I);
    Value *Byte = B.CreateTrunc(
        B.CreateLShr(Bytes, B.CreateShl(B.CreateAnd(Choice, 7), 3)),
        B.getInt8Ty());
    Byte = B.CreateSelect(B.CreateIsNull(B.CreateAnd(Choice, 8)), Byte,
                          B.CreateAShr(Byte, 7));
    Result =
        B.CreateOr(Result, B.CreateShl(B.CreateZExt(Byte, Of.Bits), 8 * I));
  }
  return Result;
}

Value *IntegerOp::dotProduct() {
  const PtxType Second = T.takeType();
  const unsigned Count = T.opcode() == "dp4a" ? 4 : 2;
  const uint64_t Skipped = T.takeOneOf({"lo", "hi"}) == "hi" ? 2 : 0;
  auto Part = [&](unsigned Index, uint64_t Number, unsigned Width,
                  bool Signed) {
    return B.CreateIntCast(
        B.CreateTrunc(B.CreateLShr(in(Index), Number * Width),
                      B.getIntNTy(Width)),
        Of.Bits, Signed);
  };
  Value *Sum = in(3);
  for (unsigned I = 0; I < Count; ++I)
    Sum = B.CreateAdd(Sum, B.CreateMul(Part(1, I, 32 / Count, Of.Signed),
                                       Part(2, Skipped + I, 8, Second.Signed)));
  return Sum;
}

Value *IntegerOp::absoluteDifference() {
  Value *Less =
      Of.Signed ? B.CreateICmpSLT(in(1), in(2)) : B.CreateICmpULT(in(1), in(2));
  Value *Difference = B.CreateSub(in(1), in(2));
  return B.CreateAdd(in(3),
                     B.CreateSelect(Less, B.CreateNeg(Difference), Difference));
}

bool translateInteger(Translator &T) {
  using Op = IntegerOp;
  const auto Translate =
      StringSwitch<Value *(Op::*)()>(T.opcode())
          .Cases({"add", "addc", "sub", "subc"}, &Op::addOrSubtract)
          .Cases({"mul", "mul24", "mad", "mad24", "madc"}, &Op::multiply)
          .Cases({"div", "rem"}, &Op::divide)
          .Cases({"min", "max"}, &Op::extreme)
          .Cases({"abs", "neg", "not", "brev"}, &Op::unary)
          .Cases({"and", "or", "xor"}, &Op::logic)
          .Case("lop3", &Op::lookUp)
          .Cases({"shl", "shr"}, &Op::shift)
          .Case("shf", &Op::funnelShift)
          .Cases({"popc", "clz", "bfind"}, &Op::countBits)
          .Cases({"bfe", "bfi"}, &Op::bitField)
          .Case("fns", &Op::findSetBit)
          .Case("bmsk", &Op::mask)
          .Case("prmt", &Op::permute)
          .Cases({"dp2a", "dp4a"}, &Op::dotProduct)
          .Case("sad", &Op::absoluteDifference)
          .Default(nullptr);
  if (!Translate || T.hasFloatType())
    return false;
  T.write((Op(T).*Translate)());
  return true;
}

} // namespace warpheat::cpu::ptx
