#include "lift/Translator.h"

#include "ptx/Numbers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace warpheat::lift {

PtxType PtxType::parse(LLVMContext &Context, StringRef Name) {
  if (Name == "pred")
    return {Type::getInt1Ty(Context)};
  const bool Pair = Name.consume_back("x2");
  Type *Element = StringSwitch<Type *>(Name)
                      .Case("f16", Type::getHalfTy(Context))
                      .Case("bf16", Type::getBFloatTy(Context))
                      .Case("f32", Type::getFloatTy(Context))
                      .Case("f64", Type::getDoubleTy(Context))
                      .Default(nullptr);
  if (Element)
    return {Pair ? FixedVectorType::get(Element, 2) : Element};
  unsigned Width = 0;
  if (Pair || Name.find_first_of("bsu") != 0 ||
      Name.drop_front().getAsInteger(10, Width) ||
      !is_contained({8U, 16U, 32U, 64U, 128U}, Width))
    return {};
  return {Type::getIntNTy(Context, Width), Name.front() == 's'};
}

SmallVector<StringRef> elementsOf(StringRef Operand) {
  return Operand.consume_front("{") && Operand.consume_back("}") &&
                 !Operand.contains('{')
             ? ptx::splitOperands(Operand)
             : SmallVector<StringRef>();
}

void Translator::begin(const ptx::Operation &Op) {
  Current = Op;
  Rejected = false;
}

StringRef Translator::operand(unsigned Index) {
  if (Index < numOperands())
    return Current.Operands[Index];
  reject();
  return "_";
}

bool Translator::take(StringRef Modifier) {
  const auto *Match = find(Current.Modifiers, Modifier);
  if (Match == Current.Modifiers.end())
    return false;
  Current.Modifiers.erase(Match);
  return true;
}

StringRef Translator::takeOneOf(std::initializer_list<StringRef> Modifiers) {
  for (const StringRef Modifier : Modifiers)
    if (take(Modifier))
      return Modifier;
  return "";
}

PtxType Translator::takeType() {
  for (const StringRef Modifier : Current.Modifiers)
    if (const PtxType Parsed = PtxType::parse(F.getContext(), Modifier);
        Parsed.Bits) {
      take(Modifier);
      return Parsed;
    }
  reject();
  return {B.getInt32Ty()};
}

unsigned Translator::takeVectorLength() {
  return StringSwitch<unsigned>(takeOneOf({"v2", "v4", "v8"}))
      .Case("v2", 2)
      .Case("v4", 4)
      .Case("v8", 8)
      .Default(1);
}

bool Translator::hasFloatType() const {
  return any_of(Current.Modifiers, [&](StringRef Modifier) {
    const PtxType Parsed = PtxType::parse(F.getContext(), Modifier);
    return Parsed.Bits && Parsed.isFloat();
  });
}

AllocaInst *Translator::makeSlot(Type *Ty) {
  BasicBlock &Entry = F.getEntryBlock();
  return IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(Ty);
}

AllocaInst *Translator::carryFlag() {
  if (!Carry)
    Carry = makeSlot(B.getInt1Ty());
  return Carry;
}

void Translator::closeScope() {
  // Inline PTX may close a brace that it did not open.
  if (Scopes.size() > 1)
    Scopes.pop_back();
}

void Translator::declareRegisters() {
  const PtxType Declared = takeType();
  // Half-precision values are only ever operands of inline PTX, which uses them
  // as untyped bits.
  Type *RegisterTy = Declared.Bits->isFloatTy() || Declared.Bits->isDoubleTy()
                         ? Declared.Bits
                         : B.getIntNTy(Declared.width());
  for (const StringRef Operand : Current.Operands) {
    const auto [Name, Range] = Operand.rtrim('>').split('<');
    if (Range.empty())
      bind(Name, {RegisterTy});
    else if (const std::optional<uint64_t> Count = ptx::integerIn(Range))
      Scopes.back().Ranges[Name.rtrim()] = {RegisterTy, *Count};
    else
      reject();
  }
}

Binding *Translator::Scope::find(StringRef Name) {
  if (const auto Match = Names.find(Name); Match != Names.end())
    return &Match->second;
  for (size_t End = Name.size(); End > 1 && isDigit(Name[End - 1]); --End) {
    const size_t Cut = End - 1;
    const auto [RegisterTy, Count] = Ranges.lookup(Name.take_front(Cut));
    if (uint64_t Number = 0;
        to_integer(Name.substr(Cut), Number, 10) && Number < Count)
      return &(Names[Name] = {RegisterTy});
  }
  return nullptr;
}

Binding Translator::lookUp(StringRef Name) {
  for (Scope &Enclosing : reverse(Scopes))
    if (Binding *Bound = Enclosing.find(Name)) {
      if (!Bound->Address)
        Bound->Address = makeSlot(Bound->RegisterType);
      return *Bound;
    }
  return {};
}

Value *Translator::convert(Value *From, Type *To, bool Signed) {
  if (From->getType() == To)
    return From;
  auto BitsOf = [&](Type *Sized) {
    return B.getIntNTy(F.getDataLayout().getTypeSizeInBits(Sized));
  };
  Value *Bits = B.CreateBitOrPointerCast(From, BitsOf(From->getType()));
  return B.CreateBitOrPointerCast(B.CreateIntCast(Bits, BitsOf(To), Signed),
                                  To);
}

/// Returns null if \p Text is not a number.
Value *Translator::readNumber(StringRef Text, Type *Ty) {
  std::optional<APFloat> Real = ptx::floatIn(Text);
  if (Real && !Ty->isFloatingPointTy())
    return convert(B.getInt(Real->bitcastToAPInt()), Ty);
  if (!Real) {
    const std::optional<uint64_t> Integer = ptx::integerIn(Text);
    if (!Integer)
      return nullptr;
    if (Ty->isIntegerTy(1))
      return B.getInt1(*Integer != 0);
    if (!Ty->isFloatingPointTy())
      return convert(B.getInt64(*Integer), Ty);
    Real.emplace(static_cast<double>(static_cast<int64_t>(*Integer)));
  }
  // Converting would quiet a signalling NaN.
  if (bool Inexact = false; &Real->getSemantics() != &Ty->getFltSemantics())
    Real->convert(Ty->getFltSemantics(), RoundingMode::NearestTiesToEven,
                  &Inexact);
  return ConstantFP::get(Ty, *Real);
}

Value *Translator::pack(ArrayRef<StringRef> Parts, Type *Ty) {
  const unsigned Width = Ty->getPrimitiveSizeInBits();
  if (Width % (Parts.size() * 8) != 0)
    return nullptr;
  const unsigned PartWidth = Width / Parts.size();
  Value *Packed = nullptr;
  for (const auto [Index, Part] : enumerate(Parts)) {
    Value *Bits =
        B.CreateZExt(read(Part, B.getIntNTy(PartWidth)), B.getIntNTy(Width));
    Packed = Packed ? B.CreateOr(Packed, B.CreateShl(Bits, Index * PartWidth))
                    : Bits;
  }
  return convert(Packed, Ty);
}

Value *Translator::read(StringRef Operand, Type *Ty) {
  if (Ty->isIntegerTy(1) && Operand.starts_with("!"))
    return B.CreateNot(read(Operand.ltrim("! \t"), Ty));
  if (const auto [RegisterTy, Slot] = lookUp(Operand); RegisterTy)
    return convert(B.CreateLoad(RegisterTy, Slot), Ty);
  const SmallVector<StringRef> Parts = elementsOf(Operand);
  Value *Result = Parts.empty() ? readNumber(Operand, Ty) : pack(Parts, Ty);
  if (!Result)
    Result = readName(Operand);
  if (Result)
    return convert(Result, Ty);
  reject();
  return Constant::getNullValue(Ty);
}

Value *Translator::readGuard(const ptx::Statement &Guarded) {
  const auto [RegisterTy, Slot] = lookUp(Guarded.Guard);
  if (!RegisterTy)
    return nullptr;
  Value *Holds = convert(B.CreateLoad(RegisterTy, Slot), B.getInt1Ty());
  return Guarded.GuardNegated ? B.CreateNot(Holds) : Holds;
}

void Translator::write(StringRef Operand, Value *Result, bool Signed) {
  if (const auto [RegisterTy, Slot] = lookUp(Operand); RegisterTy) {
    B.CreateStore(convert(Result, RegisterTy, Signed), Slot);
    return;
  }
  if (Operand == "_")
    return;
  const SmallVector<StringRef> Parts = elementsOf(Operand);
  const unsigned Width = F.getDataLayout().getTypeSizeInBits(Result->getType());
  if (Parts.empty() || Width % (Parts.size() * 8) != 0)
    return reject();
  const unsigned PartWidth = Width / Parts.size();
  Value *Bits = convert(Result, B.getIntNTy(Width));
  for (const auto [Index, Part] : enumerate(Parts))
    write(
        Part,
        B.CreateTrunc(Index == 0 ? Bits : B.CreateLShr(Bits, Index * PartWidth),
                      B.getIntNTy(PartWidth)),
        Signed);
}

void Translator::writePair(Value *Result, Value *Predicate) {
  const auto [First, Second] = operand(0).split('|');
  write(First.rtrim(), Result);
  if (!Second.empty())
    write(Second.ltrim(), Predicate);
}

Value *roundToIntegral(Translator &T, Value *Float) {
  const auto Round =
      StringSwitch<Intrinsic::ID>(T.takeOneOf({"rni", "rzi", "rmi", "rpi"}))
          .Case("rni", Intrinsic::roundeven)
          .Case("rzi", Intrinsic::trunc)
          .Case("rmi", Intrinsic::floor)
          .Case("rpi", Intrinsic::ceil)
          .Default(Intrinsic::not_intrinsic);
  return Round ? T.B.CreateUnaryIntrinsic(Round, Float) : nullptr;
}

AtomicRMWInst::BinOp takeAtomicUpdate(Translator &T, PtxType Ty) {
  using enum AtomicRMWInst::BinOp;
  return StringSwitch<AtomicRMWInst::BinOp>(
             Ty.isFloat() ? T.takeOneOf({"add"})
                          : T.takeOneOf({"add", "and", "or", "xor", "inc",
                                         "dec", "min", "max", "exch"}))
      .Case("add", Ty.isFloat() ? FAdd : Add)
      .Case("and", And)
      .Case("or", Or)
      .Case("xor", Xor)
      .Case("inc", UIncWrap)
      .Case("dec", UDecWrap)
      .Case("min", Ty.Signed ? Min : UMin)
      .Case("max", Ty.Signed ? Max : UMax)
      .Case("exch", Xchg)
      .Default(BAD_BINOP);
}

} // namespace warpheat::lift
