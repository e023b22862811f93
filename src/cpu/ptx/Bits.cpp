// The integer instructions that the lifter leaves as inline PTX, because a GPU
// has them and LLVM does not.

#include "cpu/ptx/Translator.h"
#include "cpu/ptx/Video.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace warpheat::cpu::ptx {
namespace {

class IntegerOp {
public:
  explicit IntegerOp(Translator &T) : T(T), B(T.B), Ty(T.takeType()) {}

  Value *multiplyShort();
  Value *divide();
  Value *lookUp();
  Value *findTopBit();
  Value *findSetBit();
  Value *mask();
  Value *permute();
  Value *dotProduct();
  Value *absoluteDifference();

private:
  Value *in(unsigned Index) { return T.read(Index, Ty.Bits); }
  Value *constant(uint64_t Number) const {
    return ConstantInt::get(Ty.Bits, Number);
  }

  Translator &T;
  IRBuilderBase &B;
  PtxType Ty;
};

} // namespace

Value *IntegerOp::multiplyShort() {
  auto Factor = [&](unsigned Index) {
    return B.CreateIntCast(T.read(Index, B.getIntNTy(24)), B.getInt64Ty(),
                           Ty.Signed);
  };
  Value *Product =
      B.CreateTrunc(B.CreateLShr(B.CreateMul(Factor(1), Factor(2)),
                                 T.takeOneOf({"lo", "hi"}) == "hi" ? 16 : 0),
                    Ty.Bits);
  return T.opcode() == "mad24" ? B.CreateAdd(Product, in(3)) : Product;
}

/// A later pass gives division by zero a GPU's result. The divisor is frozen so
/// that a constant zero reaches that pass too.
Value *IntegerOp::divide() {
  const auto Quotient = Ty.Signed ? Instruction::SDiv : Instruction::UDiv;
  const auto Remainder = Ty.Signed ? Instruction::SRem : Instruction::URem;
  return B.CreateBinOp(T.opcode() == "div" ? Quotient : Remainder, in(1),
                       B.CreateFreeze(in(2)));
}

/// Translates lop3. Bit abc of the table is the result for input bits a, b, c.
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

Value *IntegerOp::findTopBit() {
  Value *Bits = in(1);
  if (Ty.Signed)
    Bits = B.CreateXor(Bits, B.CreateAShr(Bits, Ty.width() - 1));
  Value *Zeros = B.CreateBinaryIntrinsic(Intrinsic::ctlz, Bits, B.getFalse());
  return B.CreateSelect(
      B.CreateIsNull(Bits), Constant::getAllOnesValue(Ty.Bits),
      T.take("shiftamt") ? Zeros
                         : B.CreateSub(constant(Ty.width() - 1), Zeros));
}

/// Returns the position of the Nth set bit from \p Base, going down if N is
/// negative.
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

Value *IntegerOp::mask() {
  const bool Wraps = T.takeOneOf({"wrap", "clamp"}) == "wrap";
  auto Count = [&](unsigned Index) {
    return Wraps ? B.CreateAnd(T.read32(Index), Ty.width() - 1)
                 : T.read32(Index);
  };
  Value *Ones = B.CreateNot(lift::shift(
      B, Instruction::Shl, Constant::getAllOnesValue(Ty.Bits), Count(2)));
  return lift::shift(B, Instruction::Shl, Ones, Count(1));
}

/// Translates prmt. Each four bits of the selector choose one of eight bytes,
/// or that byte's sign.
Value *IntegerOp::permute() {
  Value *Bytes =
      B.CreateOr(B.CreateZExt(in(1), B.getInt64Ty()),
                 B.CreateShl(B.CreateZExt(in(2), B.getInt64Ty()), 32));
  Value *Result = constant(0);
  for (uint64_t I = 0; I < 4; ++I) {
    Value *Selector = B.CreateLShr(T.read(3, B.getInt64Ty()), 4 * I);
    Value *Byte = B.CreateTrunc(
        B.CreateLShr(Bytes, B.CreateShl(B.CreateAnd(Selector, 7), 3)),
        B.getInt8Ty());
    Byte = B.CreateSelect(B.CreateIsNull(B.CreateAnd(Selector, 8)), Byte,
                          B.CreateAShr(Byte, 7));
    Result =
        B.CreateOr(Result, B.CreateShl(B.CreateZExt(Byte, Ty.Bits), 8 * I));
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
        Ty.Bits, Signed);
  };
  Value *Sum = in(3);
  for (unsigned I = 0; I < Count; ++I)
    Sum = B.CreateAdd(Sum, B.CreateMul(Part(1, I, 32 / Count, Ty.Signed),
                                       Part(2, Skipped + I, 8, Second.Signed)));
  return Sum;
}

Value *IntegerOp::absoluteDifference() {
  Value *Less =
      Ty.Signed ? B.CreateICmpSLT(in(1), in(2)) : B.CreateICmpULT(in(1), in(2));
  Value *Difference = B.CreateSub(in(1), in(2));
  return B.CreateAdd(in(3),
                     B.CreateSelect(Less, B.CreateNeg(Difference), Difference));
}

bool translateBits(Translator &T) {
  using Op = IntegerOp;
  const auto Translate = StringSwitch<Value *(Op::*)()>(T.opcode())
                             .Cases({"mul24", "mad24"}, &Op::multiplyShort)
                             .Cases({"div", "rem"}, &Op::divide)
                             .Case("lop3", &Op::lookUp)
                             .Case("bfind", &Op::findTopBit)
                             .Case("fns", &Op::findSetBit)
                             .Case("bmsk", &Op::mask)
                             .Case("prmt", &Op::permute)
                             .Cases({"dp2a", "dp4a"}, &Op::dotProduct)
                             .Case("sad", &Op::absoluteDifference)
                             .Default(nullptr);
  if (!Translate || T.hasFloatType())
    return translateVideo(T);
  T.write((Op(T).*Translate)());
  return true;
}

} // namespace warpheat::cpu::ptx
