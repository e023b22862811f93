// An instruction that LLVM does not have stays as it was written, as inline PTX
// with the registers as operands. Its attributes come from ptx/Effects.h, so
// LLVM moves it and merges it exactly as far as the table allows. An
// instruction that the table does not know reads and writes all that it names,
// and all of memory.

#include "lift/FunctionLifter.h"

#include "ptx/Effects.h"
#include "support/Messages.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using warpheat::ptx::MemoryUse;
using warpheat::ptx::RegisterUse;

namespace warpheat::lift {

static std::string constraintFor(Type *Held, const DataLayout &Layout) {
  switch (Layout.getTypeSizeInBits(Held)) {
  case 1:
    return "b";
  case 16:
    return "h";
  case 32:
    return Held->isFloatTy() ? "f" : "r";
  case 64:
    return Held->isDoubleTy() ? "d" : "l";
  default:
    return "q";
  }
}

static void describe(CallInst &Call, const ptx::Effects &Does) {
  Call.setDoesNotThrow();
  MemoryEffects Touches = MemoryEffects::unknown();
  if (Does.Memory == MemoryUse::None)
    Touches = MemoryEffects::none();
  else if (Does.Memory == MemoryUse::ReadsAddress)
    Touches = MemoryEffects::argMemOnly(ModRefInfo::Ref);
  else if (Does.Memory == MemoryUse::WritesAddress)
    Touches = MemoryEffects::argMemOnly(ModRefInfo::Mod);
  else if (Does.Memory == MemoryUse::ReadsTexture)
    Touches = MemoryEffects::readOnly();
  if (Does.Concerns == Reach::Thread) {
    Call.addFnAttr(Attribute::WillReturn);
  } else {
    // As with LLVM's own shuffles, this keeps such instructions in their order.
    Touches |= MemoryEffects::inaccessibleMemOnly();
    Call.setConvergent();
  }
  Call.setMemoryEffects(Touches);
}

/// Builds the inline PTX for one instruction.
class Assembly {
public:
  Assembly(FunctionLifter &Lifter, const ptx::Operation &Whole)
      : Does(effectsOf(Whole)), Lifter(Lifter), B(Lifter.B), Whole(Whole) {}

  CallInst *emit();

  ptx::Effects Does;
  /// The slots of the registers that it writes.
  SetVector<AllocaInst *> Outputs;

private:
  void findOutputs();
  std::string addInput(Value *Input);
  std::string spellWord(StringRef Word, bool IsOutput);
  std::string spellOperand(unsigned Index);
  CallInst *call(const std::string &Instruction);

  FunctionLifter &Lifter;
  IRBuilderBase &B;
  const ptx::Operation &Whole;
  SmallVector<Value *> Inputs;
  /// Inline PTX has no operand of 8 bits, so these copy to and from one.
  std::string Before, After;
};

void Assembly::findOutputs() {
  ArrayRef<StringRef> Written = Whole.Operands;
  if (Does.Registers != RegisterUse::Any)
    Written = Written.take_front(Does.Registers == RegisterUse::WritesFirst);
  for (const StringRef Operand : Written)
    for (const StringRef Word : ptx::wordsOf(Operand))
      if (const auto [Held, Slot] = Lifter.lookUp(Word); Held)
        Outputs.insert(cast<AllocaInst>(Slot));
}

std::string Assembly::addInput(Value *Input) {
  std::string Operand = "$" + utostr(Outputs.size() + Inputs.size());
  if (!Input->getType()->isIntegerTy(8)) {
    Inputs.push_back(Input);
    return Operand;
  }
  const std::string Byte = "byte" + Operand.substr(1);
  Inputs.push_back(B.CreateZExt(Input, B.getInt16Ty()));
  Before += formatv(".reg .b8 {0}; cvt.u8.u16 {0}, {1}; ", Byte, Operand);
  return Byte;
}

std::string Assembly::spellWord(StringRef Word, bool IsOutput) {
  if (const auto [Held, Slot] = Lifter.lookUp(Word); Held) {
    if (!IsOutput)
      return addInput(B.CreateLoad(Held, Slot));
    const size_t Number = find(Outputs, Slot) - Outputs.begin();
    return (Held->isIntegerTy(8) ? "byte" : "$") + utostr(Number);
  }
  if (Value *Address = Lifter.addressOf(Word)) {
    const bool IsShared = Address->getType()->getPointerAddressSpace() ==
                          NVPTXAS::ADDRESS_SPACE_SHARED;
    return addInput(
        B.CreatePtrToInt(Address, IsShared ? B.getInt32Ty() : B.getInt64Ty()));
  }
  // A special register may change, and may tell where the thread runs.
  if (Word.starts_with("%"))
    Does = {.Registers = Does.Registers};
  else if (!Word.starts_with(".") && !isDigit(Word.front()) && Word != "_" &&
           Word != "WARP_SZ" && !Lifter.Module.Ptx.find(Word))
    Lifter.fail(failure("the operand {0} of {1}", Word, Whole.name()));
  return join(split(Word, '$'), "$$");
}

std::string Assembly::spellOperand(unsigned Index) {
  const StringRef Operand = Whole.Operands[Index];
  // The passes follow a pointer, where they could not follow an integer.
  if (Operand.starts_with("[") && (Does.Memory == MemoryUse::ReadsAddress ||
                                   Does.Memory == MemoryUse::WritesAddress)) {
    Lifter.begin(Whole);
    PointerType *Space = B.getPtrTy(Lifter.takeSpace());
    Value *Address = Lifter.readAddress(Operand, Space->getAddressSpace());
    if (!Lifter.isRejected())
      return "[" + addInput(B.CreateAddrSpaceCast(Address, Space)) + "]";
    Does = {.Registers = Does.Registers};
  }
  const bool IsOutput =
      Does.Registers == RegisterUse::Any ||
      (Does.Registers == RegisterUse::WritesFirst && Index == 0);
  std::string Text;
  const char *Done = Operand.begin();
  for (const StringRef Word : ptx::wordsOf(Operand)) {
    Text.append(Done, Word.begin()).append(spellWord(Word, IsOutput));
    Done = Word.end();
  }
  return Text.append(Done, Operand.end());
}

CallInst *Assembly::call(const std::string &Instruction) {
  const DataLayout &Layout = B.GetInsertBlock()->getDataLayout();
  const bool ReadsOutputs = Does.Registers == RegisterUse::Any;
  SmallVector<Type *> Results;
  SmallVector<std::string> Constraints;
  for (const auto [Number, Slot] : enumerate(Outputs)) {
    Type *Held = Slot->getAllocatedType();
    if (Held->isIntegerTy(8)) {
      Held = B.getInt16Ty();
      Before += formatv(".reg .b8 byte{0}; ", Number);
      if (ReadsOutputs)
        Before += formatv("cvt.u8.u16 byte{0}, ${0}; ", Number);
      After += formatv(" cvt.u16.u8 ${0}, byte{0};", Number);
    }
    Results.push_back(Held);
    Constraints.push_back("=" + constraintFor(Held, Layout));
  }
  for (const Value *Input : Inputs)
    Constraints.push_back(constraintFor(Input->getType(), Layout));
  if (ReadsOutputs)
    for (const auto [Number, Slot] : enumerate(Outputs)) {
      Inputs.push_back(Lifter.convert(
          B.CreateLoad(Slot->getAllocatedType(), Slot), Results[Number]));
      Constraints.push_back(utostr(Number));
    }
  // The attributes are for LLVM's optimizer, and these for its back end.
  if (Does.Memory != MemoryUse::None)
    Constraints.emplace_back("~{memory}");

  Type *Result = StructType::get(B.getContext(), Results);
  if (Results.size() <= 1)
    Result = Results.empty() ? B.getVoidTy() : Results.front();
  FunctionType *Type = FunctionType::get(
      Result, map_to_vector(Inputs, std::mem_fn(&Value::getType)), false);
  CallInst *Call =
      B.CreateCall(InlineAsm::get(Type,
                                  Before.empty() ? Instruction
                                                 : "{ " + Before + Instruction +
                                                       After + " }",
                                  join(Constraints, ","), !Does.isPure()),
                   Inputs);
  describe(*Call, Does);
  return Call;
}

CallInst *Assembly::emit() {
  findOutputs();
  SmallVector<std::string> Operands;
  for (unsigned I = 0; I < Whole.Operands.size(); ++I)
    Operands.push_back(spellOperand(I));
  CallInst *Call = call(Whole.name() + (Operands.empty() ? "" : " ") +
                        join(Operands, ", ") + ";");
  for (const auto [Number, Slot] : enumerate(Outputs))
    B.CreateStore(Lifter.convert(Outputs.size() == 1
                                     ? Call
                                     : B.CreateExtractValue(Call, Number),
                                 Slot->getAllocatedType()),
                  Slot);
  return Call;
}

void FunctionLifter::liftOpaque(const ptx::Operation &Whole) {
  Assembly Built(*this, Whole);
  // The lifter keeps the carry flag and the parameters in places of its own.
  const bool NamesParameter =
      Whole.Opcode != "isspacep" && any_of(Whole.Modifiers, [](StringRef Word) {
        return Word.starts_with("param");
      });
  if (Built.Does.UsesCarry || NamesParameter || Whole.Opcode.empty())
    return fail(failure("the instruction {0}", Whole.name()));
  const bool KeepsBusy = Built.Does.KeepsRegistersBusy;
  CallInst *Call = Built.emit();
  if (KeepsBusy)
    BusyRegisters.insert_range(Built.Outputs);
  if (Built.Does.WaitsForRegisters)
    RegisterWaits.push_back(Call);
}

/// The results of wgmma are there only after a wait. To LLVM they are there at
/// once, so each wait is made to write them again.
void FunctionLifter::pinBusyRegisters() {
  for (Instruction *Wait : RegisterWaits) {
    B.SetInsertPoint(Wait->getNextNode());
    for (AllocaInst *Slot : BusyRegisters) {
      Type *Held = Slot->getAllocatedType();
      auto *Pin = InlineAsm::get(FunctionType::get(Held, Held, false), "",
                                 "=" + constraintFor(Held, F.getDataLayout()) +
                                     ",0,~{memory}",
                                 /*hasSideEffects=*/true);
      B.CreateStore(B.CreateCall(Pin, B.CreateLoad(Held, Slot)), Slot);
    }
  }
}

} // namespace warpheat::lift
