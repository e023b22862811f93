#include "cpu/ptx/Translator.h"

#include "support/Text.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace warpheat::cpu::ptx {

static PtxType parseType(LLVMContext &Context, StringRef Name) {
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

StringRef Translator::operand(unsigned Index) {
  if (Index < numOperands())
    return Current.Operands[Index];
  reject();
  return "_";
}

bool Translator::take(StringRef Modifier) {
  const auto *Found = find(Current.Modifiers, Modifier);
  if (Found == Current.Modifiers.end())
    return false;
  Current.Modifiers.erase(Found);
  return true;
}

StringRef Translator::takeOneOf(std::initializer_list<StringRef> Modifiers) {
  for (const StringRef Modifier : Modifiers)
    if (take(Modifier))
      return Modifier;
  return "";
}

void Translator::ignore(std::initializer_list<StringRef> Modifiers) {
  erase_if(Current.Modifiers, [&](StringRef Given) {
    return is_contained(Modifiers, Given.split("::").first);
  });
}

PtxType Translator::takeType() {
  for (const StringRef Modifier : Current.Modifiers)
    if (const PtxType Found = parseType(F.getContext(), Modifier); Found.Bits) {
      take(Modifier);
      return Found;
    }
  reject();
  return {B.getInt32Ty()};
}

bool Translator::hasFloatType() const {
  const PtxType Last =
      Current.Modifiers.empty()
          ? PtxType()
          : parseType(F.getContext(), Current.Modifiers.back());
  return Last.Bits && Last.isFloat();
}

AllocaInst *Translator::makeRegister(unsigned Width) {
  IRBuilder<> AtStart(&F.getEntryBlock().front());
  return AtStart.CreateAlloca(B.getIntNTy(Width));
}

AllocaInst *Translator::carryFlag() {
  if (!Carry)
    Carry = makeRegister(1);
  return Carry;
}

AllocaInst *Translator::findRegister(StringRef Name) const {
  for (const StringMap<AllocaInst *> &Scope : reverse(Scopes))
    if (AllocaInst *Found = Scope.lookup(Name))
      return Found;
  return nullptr;
}

static Value *toBits(IRBuilderBase &B, Value *V) {
  return B.CreateBitOrPointerCast(
      V, B.getIntNTy(B.GetInsertBlock()->getDataLayout().getTypeSizeInBits(
             V->getType())));
}

static Value *fromBits(IRBuilderBase &B, Value *Bits, Type *As) {
  Type *Sized =
      B.getIntNTy(B.GetInsertBlock()->getDataLayout().getTypeSizeInBits(As));
  return B.CreateBitOrPointerCast(B.CreateZExtOrTrunc(Bits, Sized), As);
}

/// Such as -7, 0x1fU, 0f3F800000 or 1.5; null if it is no number.
Value *Translator::readNumber(StringRef Text, Type *As) {
  const bool Negative = Text.consume_front("-");
  const bool Single = Text.consume_front_insensitive("0f");
  const bool Double = Text.consume_front_insensitive("0d");
  Text.consume_back("U");
  uint64_t Bits = 0;
  double Real = 0;
  if (!Text.getAsInteger(Single || Double ? 16 : 0, Bits)) {
    if (!As->isFloatingPointTy())
      return fromBits(B, B.getInt64(Negative ? -Bits : Bits), As);
    Real = static_cast<double>(Bits);
    if (Single || Double)
      Real = Single ? bit_cast<float>(static_cast<uint32_t>(Bits))
                    : bit_cast<double>(Bits);
  } else if (!As->isFloatingPointTy() || Text.getAsDouble(Real)) {
    return nullptr;
  }
  return ConstantFP::get(As, Negative ? -Real : Real);
}

static SmallVector<StringRef> elementsOf(StringRef Operand) {
  return Operand.starts_with("{") ? splitOperands(Operand.trim("{}"))
                                  : SmallVector<StringRef>();
}

Value *Translator::read(StringRef Operand, Type *As) {
  if (As->isIntegerTy(1) && Operand.consume_front("!"))
    return B.CreateNot(read(Operand.ltrim(), As));
  if (AllocaInst *Register = findRegister(Operand))
    return fromBits(B, B.CreateLoad(Register->getAllocatedType(), Register),
                    As);
  if (const SmallVector<StringRef> Parts = elementsOf(Operand);
      !Parts.empty()) {
    const unsigned Width = As->getPrimitiveSizeInBits();
    const unsigned Each = Width / Parts.size();
    Value *Packed = B.getIntN(Width, 0);
    for (const auto [Index, Part] : enumerate(Parts))
      Packed = B.CreateOr(
          Packed, B.CreateShl(B.CreateZExt(read(Part, B.getIntNTy(Each)),
                                           Packed->getType()),
                              Index * Each));
    return fromBits(B, Packed, As);
  }
  if (Value *Special = readSpecialRegister(B, Operand))
    return fromBits(B, Special, As);
  if (Value *Number = readNumber(Operand, As))
    return Number;
  reject();
  return Constant::getNullValue(As);
}

Value *Translator::readAddress(unsigned Index, bool Shared) {
  const auto [Base, Offset] = operand(Index).trim("[] ").split('+');
  Type *Word = B.getInt64Ty();
  Value *Address = read(Base.rtrim(), Word);
  if (!Offset.empty())
    Address = B.CreateAdd(Address, read(Offset.ltrim(), Word));
  if (!Shared)
    return B.CreateIntToPtr(Address, B.getPtrTy());
  return B.CreatePtrAdd(
      sharedWindow(B),
      B.CreateZExt(B.CreateTrunc(Address, B.getInt32Ty()), Word));
}

void Translator::write(StringRef Operand, Value *Result, bool Signed) {
  Value *Bits = toBits(B, Result);
  if (AllocaInst *Register = findRegister(Operand)) {
    B.CreateStore(B.CreateIntCast(Bits, Register->getAllocatedType(), Signed),
                  Register);
    return;
  }
  const SmallVector<StringRef> Parts = elementsOf(Operand);
  if (Parts.empty() && Operand != "_")
    reject();
  for (const auto [Index, Part] : enumerate(Parts)) {
    const unsigned Each = Bits->getType()->getIntegerBitWidth() / Parts.size();
    write(Part,
          B.CreateTrunc(B.CreateLShr(Bits, Index * Each), B.getIntNTy(Each)),
          Signed);
  }
}

void Translator::writePair(Value *Result, Value *Predicate) {
  const auto [First, Second] = operand(0).split('|');
  write(First.rtrim(), Result);
  if (!Second.empty())
    write(Second.ltrim(), Predicate);
}

void Translator::declare() {
  const unsigned Width = takeType().width();
  for (const StringRef Operand : Current.Operands) {
    // `r<3>` is r0, r1 and r2.
    const auto [Name, Range] = Operand.rtrim('>').split('<');
    unsigned Count = 1;
    if (!Range.empty() && Range.getAsInteger(10, Count))
      reject();
    for (unsigned I = 0; I < Count; ++I)
      Scopes.back()[(Name + (Range.empty() ? Twine() : Twine(I))).str()] =
          makeRegister(Width);
  }
}

void Translator::translateCurrent() {
  if (opcode() == "reg")
    declare();
  else if (!translateMove(*this) && !translateMemory(*this) &&
           !translateCollective(*this) && !translateFloat(*this) &&
           !translateInteger(*this))
    reject();
  if (std::exchange(Rejected, false) || !Current.Modifiers.empty())
    emitUnsupported(B, "the PTX instruction " + name());
}

SmallVector<Value *> Translator::translate(Instruction &At, StringRef Text,
                                           ArrayRef<Value *> Initial,
                                           unsigned NumOutputs) {
  B.SetInsertPoint(&At);
  SmallVector<AllocaInst *> Registers;
  for (const auto [Index, Given] : enumerate(Initial)) {
    Value *Bits = toBits(B, Given);
    Registers.push_back(makeRegister(Bits->getType()->getIntegerBitWidth()));
    B.CreateStore(Bits, Registers.back());
    Scopes.front()["$" + std::to_string(Index)] = Registers.back();
  }

  const std::string Code = withoutComments(Text);
  for (const Statement &Next : parse(Code)) {
    Current = Next;
    if (opcode() == "{")
      Scopes.emplace_back();
    else if (opcode() == "}")
      Scopes.resize(std::max<size_t>(Scopes.size() - 1, 1));
    else if (Value *Holds = Current.Guard.empty()
                                ? nullptr
                                : read(Current.Guard, B.getInt1Ty());
             !Holds || Rejected)
      translateCurrent();
    else
      emitIf(B, B.CreateFreeze(Holds), [&] { translateCurrent(); });
  }

  SmallVector<Value *> Outputs;
  for (unsigned I = 0; I < NumOutputs; ++I)
    Outputs.push_back(fromBits(
        B, B.CreateLoad(Registers[I]->getAllocatedType(), Registers[I]),
        Initial[I]->getType()));
  return Outputs;
}

} // namespace warpheat::cpu::ptx
