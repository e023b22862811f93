// Integer arithmetic on the bytes and halves of a register, which is what the
// SIMD intrinsics are made of. In
//
//   vadd.s32.u32.s32.sat d.b1, a.b0, b.h1, c;
//
// the types are those of d, a and b. The selectors after a and b choose parts,
// which are extended and added without overflow. The sum is clamped to the
// range of d's part, and the rest of d comes from c. vadd2 and vadd4 do so for
// each half or byte, and their selectors have a digit for each.
//
// An H200 has no scalar video instructions, and the code that ptxas puts in
// their place departs from the PTX manual at the edges. The results here are
// the H200's, and a comment marks each departure.

#include "cpu/ptx/Video.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace warpheat::cpu::ptx {
namespace {

/// The bytes or halves of a register are numbered from the least significant.
struct Part {
  unsigned Width = 32;
  unsigned Number = 0;
};

/// All values are computed in 64 bits.
class VideoOp {
public:
  VideoOp(Translator &T, StringRef Operation);

  Value *scalar();
  Value *packed(unsigned Count);
  Value *multiplyAdd();

private:
  Value *word(unsigned Index);
  SmallVector<Part> selection(unsigned Index);
  Part onePart(unsigned Index);
  Value *extract(Value *Bits, Part Selected, bool Signed);
  Value *insert(Value *Bits, Part Selected, Value *Field);
  Value *saturate(Value *Exact, unsigned Width, bool Signed);
  Value *saturateScalar(Value *Exact, unsigned Width);
  Value *compute(Value *Left, Value *Right);
  Value *combine(StringRef Secondary, Value *First);

  Translator &T;
  IRBuilderBase &B;
  /// The opcode without its "v" and its count.
  StringRef Operation;
  /// A comparison, or how a shift treats its count.
  StringRef Mode;
  bool Saturates;
  bool SignedResult, SignedLeft, SignedRight;
};

} // namespace

/// Returns the intrinsic for \p Name, which is "min" or "max".
static Intrinsic::ID extreme(StringRef Name, bool Signed) {
  if (Name == "min")
    return Signed ? Intrinsic::smin : Intrinsic::umin;
  return Signed ? Intrinsic::smax : Intrinsic::umax;
}

VideoOp::VideoOp(Translator &T, StringRef Operation)
    : T(T), B(T.B), Operation(Operation),
      Mode(T.takeOneOf({"eq", "ne", "lt", "le", "gt", "ge", "clamp", "wrap"})),
      Saturates(T.take("sat")),
      SignedResult(Operation != "set" && T.takeType().Signed),
      SignedLeft(T.takeType().Signed), SignedRight(T.takeType().Signed) {}

/// Reads an operand's whole register.
Value *VideoOp::word(unsigned Index) {
  StringRef Name = T.operand(Index).split('.').first.rtrim();
  if (Operation == "mad")
    Name = Name.ltrim("- ");
  return B.CreateZExt(T.read(Name, B.getInt32Ty()), B.getInt64Ty());
}

/// Returns the parts that an operand's selector names, the last digit's first.
SmallVector<Part> VideoOp::selection(unsigned Index) {
  const StringRef Selector = T.operand(Index).split('.').second;
  SmallVector<Part> Parts;
  if (Selector.empty())
    return Parts;
  const unsigned Width = Selector.front() == 'b' ? 8 : 16;
  for (const char Digit : reverse(Selector.drop_front()))
    Parts.push_back({Width, hexDigitValue(Digit)});
  if (Selector.find_first_of("bh") != 0 ||
      any_of(Parts, [&](Part Named) { return Named.Number >= 64 / Width; })) {
    T.reject();
    Parts.clear();
  }
  return Parts;
}

Part VideoOp::onePart(unsigned Index) {
  const SmallVector<Part> Parts = selection(Index);
  return Parts.empty() ? Part() : Parts.front();
}

Value *VideoOp::extract(Value *Bits, Part Selected, bool Signed) {
  Value *Shifted =
      B.CreateLShr(Bits, uint64_t{Selected.Number} * Selected.Width);
  return B.CreateIntCast(B.CreateTrunc(Shifted, B.getIntNTy(Selected.Width)),
                         B.getInt64Ty(), Signed);
}

Value *VideoOp::insert(Value *Bits, Part Selected, Value *Field) {
  const unsigned Start = Selected.Number * Selected.Width;
  const uint64_t Mask = maxUIntN(Selected.Width) << Start;
  return B.CreateOr(B.CreateAnd(Bits, ~Mask),
                    B.CreateAnd(B.CreateShl(Field, Start), Mask));
}

Value *VideoOp::saturate(Value *Exact, unsigned Width, bool Signed) {
  if (!Saturates)
    return Exact;
  Value *Least = B.getInt64(Signed ? minIntN(Width) : 0);
  Value *Most = B.getInt64(Signed ? maxIntN(Width) : maxUIntN(Width));
  return B.CreateBinaryIntrinsic(
      Intrinsic::smin, B.CreateBinaryIntrinsic(Intrinsic::smax, Exact, Least),
      Most);
}

Value *VideoOp::compute(Value *Left, Value *Right) {
  if (Operation == "add")
    return B.CreateAdd(Left, Right);
  if (Operation == "sub")
    return B.CreateSub(Left, Right);
  if (Operation == "absdiff")
    return B.CreateBinaryIntrinsic(Intrinsic::abs, B.CreateSub(Left, Right),
                                   B.getFalse());
  if (Operation == "min" || Operation == "max")
    return B.CreateBinaryIntrinsic(extreme(Operation, /*Signed=*/true), Left,
                                   Right);
  if (Operation == "avrg") {
    // Halves are rounded away from zero.
    Value *Sum = B.CreateAdd(Left, Right);
    return B.CreateAShr(
        B.CreateAdd(Sum, B.CreateZExt(B.CreateIsNotNeg(Sum), Sum->getType())),
        1);
  }
  if (Operation == "set")
    return B.CreateZExt(B.CreateICmp(StringSwitch<CmpInst::Predicate>(Mode)
                                         .Case("eq", CmpInst::ICMP_EQ)
                                         .Case("ne", CmpInst::ICMP_NE)
                                         .Case("lt", CmpInst::ICMP_SLT)
                                         .Case("le", CmpInst::ICMP_SLE)
                                         .Case("gt", CmpInst::ICMP_SGT)
                                         .Default(CmpInst::ICMP_SGE),
                                     Left, Right),
                        B.getInt64Ty());
  Value *Count =
      Mode == "wrap"
          ? B.CreateAnd(Right, 31)
          : B.CreateBinaryIntrinsic(Intrinsic::umin, Right, B.getInt64(32));
  return Operation == "shl" ? B.CreateShl(Left, Count)
                            : B.CreateAShr(Left, Count);
}

Value *VideoOp::saturateScalar(Value *Exact, unsigned Width) {
  if (!Saturates)
    return Exact;
  // A shift keeps 34 bits, and is clamped to a word whatever part it writes.
  if (Operation.starts_with("sh"))
    return saturate(extract(Exact, {34, 0}, /*Signed=*/true), 32, SignedResult);
  // A part is clamped only from above, and negative numbers clamp to that
  // limit.
  if (Width < 32)
    return B.CreateBinaryIntrinsic(Intrinsic::umin, Exact,
                                   B.getInt64(maxUIntN(Width - SignedResult)));
  // An unsigned word has only a lower limit.
  return SignedResult
             ? saturate(Exact, 32, /*Signed=*/true)
             : B.CreateBinaryIntrinsic(Intrinsic::smax, Exact, B.getInt64(0));
}

/// Applies .add, .min or .max to the first result and c.
Value *VideoOp::combine(StringRef Secondary, Value *First) {
  const bool Signed = Operation == "set" ? SignedLeft : SignedResult;
  Value *Second = extract(word(3), Part(), Signed);
  if (Secondary == "add")
    return B.CreateAdd(First, Second);
  // These results are cut to a signed word before they are compared.
  if (Operation == "add" || Operation == "sub" ||
      (Operation.starts_with("sh") && Saturates))
    First = extract(First, Part(), /*Signed=*/true);
  return B.CreateBinaryIntrinsic(extreme(Secondary, Signed), First, Second);
}

Value *VideoOp::scalar() {
  Value *Left = extract(word(1), onePart(1), SignedLeft);
  Value *Right = extract(word(2), onePart(2), SignedRight);
  const Part Written = onePart(0);
  Value *Result = saturateScalar(compute(Left, Right), Written.Width);
  if (T.numOperands() < 4)
    return Result;
  if (const StringRef Secondary = T.takeOneOf({"add", "min", "max"});
      !Secondary.empty())
    return combine(Secondary, Result);
  // The upper half of d gets the upper half of the result.
  if (Written.Width == 16)
    Result = extract(Result, Written, /*Signed=*/false);
  return insert(word(3), Written, Result);
}

Value *VideoOp::packed(unsigned Count) {
  const unsigned Width = 32 / Count;
  auto Parts = [&](unsigned Index, unsigned FirstByDefault) {
    SmallVector<Part> Named = selection(Index);
    if (Named.empty())
      for (unsigned I = 0; I < Count; ++I)
        Named.push_back({Width, FirstByDefault + I});
    return Named;
  };
  // Either selector may name the parts of either source.
  Value *Sources = word(1);
  Sources = B.CreateOr(Sources, B.CreateShl(word(2), 32));
  const SmallVector<Part> Left = Parts(1, 0);
  const SmallVector<Part> Right = Parts(2, Count);
  const bool Sums = T.take("add");
  Value *Result = word(3);
  for (const Part Written : Parts(0, 0)) {
    if (Written.Number >= std::min(Left.size(), Right.size())) {
      T.reject();
      break;
    }
    Value *First = extract(Sources, Left[Written.Number], SignedLeft);
    Value *Second = extract(Sources, Right[Written.Number], SignedRight);
    Value *PartResult = saturate(compute(First, Second), Width, SignedResult);
    Result = Sums ? B.CreateAdd(Result, PartResult)
                  : insert(Result, Written, PartResult);
  }
  return Result;
}

Value *VideoOp::multiplyAdd() {
  auto IsNegated = [&](unsigned Index) {
    return T.operand(Index).starts_with("-");
  };
  const bool NegatesProduct = IsNegated(1) != IsNegated(2);
  const bool Signed =
      SignedLeft || SignedRight || NegatesProduct || IsNegated(3);
  // A whole word counts as signed, whatever its type.
  auto Source = [&](unsigned Index, bool SignedPart) {
    const Part Selected = onePart(Index);
    return extract(word(Index), Selected, SignedPart || Selected.Width == 32);
  };
  Value *Left = Source(1, SignedLeft);
  Value *Product = B.CreateMul(Left, Source(2, SignedRight));
  Value *Addend = Source(3, Signed);
  Value *Sum = B.CreateAdd(NegatesProduct ? B.CreateNeg(Product) : Product,
                           IsNegated(3) ? B.CreateNeg(Addend) : Addend);
  Sum = B.CreateAdd(Sum, B.getInt64(T.take("po") ? 1 : 0));
  const uint64_t Scale = StringSwitch<uint64_t>(T.takeOneOf({"shr7", "shr15"}))
                             .Case("shr7", 7)
                             .Case("shr15", 15)
                             .Default(0);
  return saturate(Signed ? B.CreateAShr(Sum, Scale) : B.CreateLShr(Sum, Scale),
                  32, Signed);
}

bool translateVideo(Translator &T) {
  StringRef Operation = T.opcode();
  unsigned Count = Operation.consume_back("2") ? 2 : 1;
  if (Operation.consume_back("4"))
    Count = 4;
  if (!Operation.consume_front("v") ||
      !is_contained({"add", "sub", "absdiff", "min", "max", "avrg", "set",
                     "shl", "shr", "mad"},
                    Operation))
    return false;
  VideoOp Op(T, Operation);
  Value *Result = nullptr;
  if (Operation == "mad")
    Result = Op.multiplyAdd();
  else
    Result = Count == 1 ? Op.scalar() : Op.packed(Count);
  T.write(T.operand(0).split('.').first.rtrim(),
          T.B.CreateTrunc(Result, T.B.getInt32Ty()));
  return true;
}

bool translateIntegerPair(Translator &T) {
  if (!is_contained({"add", "min", "max"}, T.opcode()))
    return false;
  const StringRef Name = T.takeOneOf({"s16x2", "u16x2"});
  if (Name.empty())
    return false;
  IRBuilderBase &B = T.B;
  Type *Pair = FixedVectorType::get(B.getInt16Ty(), 2);
  const bool Signed = Name.front() == 's';
  Value *Left = T.read(1, Pair);
  Value *Right = T.read(2, Pair);
  Value *Result =
      T.opcode() == "add"
          ? B.CreateAdd(Left, Right)
          : B.CreateBinaryIntrinsic(extreme(T.opcode(), Signed), Left, Right);
  T.write(T.take("relu") ? B.CreateBinaryIntrinsic(Intrinsic::smax, Result,
                                                   Constant::getNullValue(Pair))
                         : Result);
  return true;
}

} // namespace warpheat::cpu::ptx
