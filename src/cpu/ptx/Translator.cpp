#include "cpu/ptx/Translator.h"

#include "cpu/lower/Passes.h"
#include "cpu/ptx/Video.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using warpheat::ptx::Operation;
using warpheat::ptx::Statement;

namespace warpheat::cpu::ptx {

void Translator::ignore(std::initializer_list<StringRef> Modifiers) {
  erase_if(Current.Modifiers, [&](StringRef Modifier) {
    return is_contained(Modifiers, Modifier.split("::").first);
  });
}

Value *Translator::flushDenormal(Value *Float) { return flushed(B, Float); }

Value *Translator::readName(StringRef Operand) {
  return readSpecialRegister(B, Operand);
}

Value *Translator::readAddress(unsigned Index, bool Shared) {
  Type *Word = B.getInt64Ty();
  const auto [Base, Offset] =
      warpheat::ptx::splitOffset(operand(Index).trim("[]"));
  Value *Address = Base.empty() ? B.getInt64(0) : read(Base, Word);
  if (!Offset.empty())
    Address = B.CreateAdd(Address, read(Offset, Word));
  if (!Shared)
    return B.CreateIntToPtr(Address, B.getPtrTy());
  return B.CreatePtrAdd(
      sharedWindow(B),
      B.CreateZExt(B.CreateTrunc(Address, B.getInt32Ty()), Word));
}

void Translator::translateOperation(const Operation &Next) {
  begin(Next);
  Name = Next.name();
  if (opcode() == "reg")
    declareRegisters();
  else if (!translateMove(*this) && !translateMemory(*this) &&
           !translateCollective(*this) && !translateTexture(*this) &&
           !translateFloat(*this) && !translateIntegerPair(*this) &&
           !translateInteger(*this) && !translateBits(*this))
    reject();
  if (!isUnderstood())
    emitUnsupported(B, "the PTX instruction " + Name);
}

void Translator::translateStatement(const Statement &Next) {
  if (Next.Kind == Statement::Open)
    return openScope();
  if (Next.Kind == Statement::Close)
    return closeScope();
  const Operation Parts = Operation::of(Next);
  if (Next.Guard.empty())
    translateOperation(Parts);
  else if (Value *Predicate = readGuard(Next))
    emitIf(B, B.CreateFreeze(Predicate), [&] { translateOperation(Parts); });
  else
    emitUnsupported(B, "the PTX predicate " + Next.Guard);
}

SmallVector<Value *> Translator::translate(Instruction &At, StringRef Text,
                                           ArrayRef<Value *> Initial,
                                           unsigned NumOutputs) {
  B.SetInsertPoint(&At);
  SmallVector<AllocaInst *> Slots;
  for (const auto [Index, Operand] : enumerate(Initial)) {
    Type *Bits =
        B.getIntNTy(F.getDataLayout().getTypeSizeInBits(Operand->getType()));
    Slots.push_back(makeSlot(Bits));
    B.CreateStore(convert(Operand, Bits), Slots.back());
    bind("$" + utostr(Index), {Bits, Slots.back()});
  }

  const warpheat::ptx::Fragment Code(Text);
  for (const Statement &Next : Code.statements())
    translateStatement(Next);

  SmallVector<Value *> Outputs;
  for (unsigned I = 0; I < NumOutputs; ++I)
    Outputs.push_back(
        convert(B.CreateLoad(Slots[I]->getAllocatedType(), Slots[I]),
                Initial[I]->getType()));
  return Outputs;
}

} // namespace warpheat::cpu::ptx
