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

static std::string constraintFor(Type *RegisterTy, const DataLayout &Layout) {
  switch (Layout.getTypeSizeInBits(RegisterTy)) {
  case 1:
    return "b";
  case 16:
    return "h";
  case 32:
    return RegisterTy->isFloatTy() ? "f" : "r";
  case 64:
    return RegisterTy->isDoubleTy() ? "d" : "l";
  default:
    return "q";
  }
}

static void addAttributes(CallInst &Call, const ptx::Effects &Effects) {
  Call.setDoesNotThrow();
  MemoryEffects Memory = MemoryEffects::unknown();
  if (Effects.Memory == MemoryUse::None)
    Memory = MemoryEffects::none();
  else if (Effects.Memory == MemoryUse::ReadsAddress)
    Memory = MemoryEffects::argMemOnly(ModRefInfo::Ref);
  else if (Effects.Memory == MemoryUse::WritesAddress)
    Memory = MemoryEffects::argMemOnly(ModRefInfo::Mod);
  else if (Effects.Memory == MemoryUse::ReadsTexture)
    Memory = MemoryEffects::readOnly();
  if (Effects.Concerns == Reach::Thread) {
    Call.addFnAttr(Attribute::WillReturn);
  } else {
    // As with LLVM's own shuffles, this keeps such instructions in their order.
    Memory |= MemoryEffects::inaccessibleMemOnly();
    Call.setConvergent();
  }
  Call.setMemoryEffects(Memory);
}

/// Builds the inline PTX for one instruction.
class InlinePtxBuilder {
public:
  InlinePtxBuilder(FunctionLifter &Lifter, const ptx::Operation &Op)
      : Effects(effectsOf(Op)), Lifter(Lifter), B(Lifter.B), Op(Op) {}

  CallInst *emit();

  ptx::Effects Effects;
  /// The stack slots of the registers that the instruction writes.
  SetVector<AllocaInst *> Outputs;

private:
  void findOutputs();
  std::string addInput(Value *Input);
  std::string spellWord(StringRef Word, bool IsOutput);
  std::string spellOperand(unsigned Index);
  CallInst *call(const std::string &Instruction);

  FunctionLifter &Lifter;
  IRBuilderBase &B;
  const ptx::Operation &Op;
  SmallVector<Value *> Inputs;
  /// Inline PTX has no 8-bit operands, so this code converts between 16-bit
  /// operands and 8-bit registers, before and after the instruction.
  std::string Before, After;
};

void InlinePtxBuilder::findOutputs() {
  ArrayRef<StringRef> Written = Op.Operands;
  if (Effects.Registers != RegisterUse::Any)
    Written = Written.take_front(Effects.Registers == RegisterUse::WritesFirst);
  for (const StringRef Operand : Written)
    for (const StringRef Word : ptx::wordsOf(Operand))
      if (const auto [RegisterTy, Slot] = Lifter.lookUp(Word); RegisterTy)
        Outputs.insert(cast<AllocaInst>(Slot));
}

std::string InlinePtxBuilder::addInput(Value *Input) {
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

std::string InlinePtxBuilder::spellWord(StringRef Word, bool IsOutput) {
  if (const auto [RegisterTy, Slot] = Lifter.lookUp(Word); RegisterTy) {
    if (!IsOutput)
      return addInput(B.CreateLoad(RegisterTy, Slot));
    const size_t Number = find(Outputs, Slot) - Outputs.begin();
    return (RegisterTy->isIntegerTy(8) ? "byte" : "$") + utostr(Number);
  }
  if (Value *Address = Lifter.addressOf(Word)) {
    const bool IsShared = Address->getType()->getPointerAddressSpace() ==
                          NVPTXAS::ADDRESS_SPACE_SHARED;
    return addInput(
        B.CreatePtrToInt(Address, IsShared ? B.getInt32Ty() : B.getInt64Ty()));
  }
  // A special register may change, and may reveal where the thread runs.
  if (Word.starts_with("%"))
    Effects = {.Registers = Effects.Registers};
  else if (!Word.starts_with(".") && !isDigit(Word.front()) && Word != "_" &&
           Word != "WARP_SZ" && !Lifter.Module.Ptx.find(Word))
    Lifter.fail(failure("the operand {0} of {1}", Word, Op.name()));
  return join(split(Word, '$'), "$$");
}

std::string InlinePtxBuilder::spellOperand(unsigned Index) {
  const StringRef Operand = Op.Operands[Index];
  // The address is passed as a pointer, which the passes can trace, unlike an
  // integer.
  if (Operand.starts_with("[") &&
      (Effects.Memory == MemoryUse::ReadsAddress ||
       Effects.Memory == MemoryUse::WritesAddress)) {
    Lifter.begin(Op);
    PointerType *Space = B.getPtrTy(Lifter.takeSpace());
    Value *Address = Lifter.readAddress(Operand, Space->getAddressSpace());
    if (!Lifter.isRejected())
      return "[" + addInput(B.CreateAddrSpaceCast(Address, Space)) + "]";
    Effects = {.Registers = Effects.Registers};
  }
  const bool IsOutput =
      Effects.Registers == RegisterUse::Any ||
      (Effects.Registers == RegisterUse::WritesFirst && Index == 0);
  std::string Text;
  const char *Copied = Operand.begin();
  for (const StringRef Word : ptx::wordsOf(Operand)) {
    Text.append(Copied, Word.begin()).append(spellWord(Word, IsOutput));
    Copied = Word.end();
  }
  return Text.append(Copied, Operand.end());
}

CallInst *InlinePtxBuilder::call(const std::string &Instruction) {
  const DataLayout &Layout = B.GetInsertBlock()->getDataLayout();
  const bool ReadsOutputs = Effects.Registers == RegisterUse::Any;
  SmallVector<Type *> Results;
  SmallVector<std::string> Constraints;
  for (const auto [Number, Slot] : enumerate(Outputs)) {
    Type *RegisterTy = Slot->getAllocatedType();
    if (RegisterTy->isIntegerTy(8)) {
      RegisterTy = B.getInt16Ty();
      Before += formatv(".reg .b8 byte{0}; ", Number);
      if (ReadsOutputs)
        Before += formatv("cvt.u8.u16 byte{0}, ${0}; ", Number);
      After += formatv(" cvt.u16.u8 ${0}, byte{0};", Number);
    }
    Results.push_back(RegisterTy);
    Constraints.push_back("=" + constraintFor(RegisterTy, Layout));
  }
  for (const Value *Input : Inputs)
    Constraints.push_back(constraintFor(Input->getType(), Layout));
  if (ReadsOutputs)
    for (const auto [Number, Slot] : enumerate(Outputs)) {
      Inputs.push_back(Lifter.convert(
          B.CreateLoad(Slot->getAllocatedType(), Slot), Results[Number]));
      Constraints.push_back(utostr(Number));
    }
  // LLVM's optimizer reads the attributes, but its back end reads the clobbers.
  if (Effects.Memory != MemoryUse::None)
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
                                  join(Constraints, ","), !Effects.isPure()),
                   Inputs);
  addAttributes(*Call, Effects);
  return Call;
}

CallInst *InlinePtxBuilder::emit() {
  findOutputs();
  SmallVector<std::string> Operands;
  for (unsigned I = 0; I < Op.Operands.size(); ++I)
    Operands.push_back(spellOperand(I));
  CallInst *Call = call(Op.name() + (Operands.empty() ? "" : " ") +
                        join(Operands, ", ") + ";");
  for (const auto [Number, Slot] : enumerate(Outputs))
    B.CreateStore(Lifter.convert(Outputs.size() == 1
                                     ? Call
                                     : B.CreateExtractValue(Call, Number),
                                 Slot->getAllocatedType()),
                  Slot);
  return Call;
}

void FunctionLifter::liftOpaque(const ptx::Operation &Op) {
  InlinePtxBuilder Builder(*this, Op);
  // The lifter keeps the carry flag and the parameters in stack slots, which
  // inline PTX would not see.
  const bool NamesParameter =
      Op.Opcode != "isspacep" && any_of(Op.Modifiers, [](StringRef Word) {
        return Word.starts_with("param");
      });
  if (Builder.Effects.UsesCarry || NamesParameter || Op.Opcode.empty())
    return fail(failure("the instruction {0}", Op.name()));
  const bool KeepsBusy = Builder.Effects.KeepsRegistersBusy;
  CallInst *Call = Builder.emit();
  if (KeepsBusy)
    BusyRegisters.insert_range(Builder.Outputs);
  if (Builder.Effects.WaitsForRegisters)
    RegisterWaits.push_back(Call);
}

/// The results of wgmma are ready only after a wait, but LLVM thinks that they
/// are ready at once. So each wait is made to write them again.
void FunctionLifter::pinBusyRegisters() {
  for (Instruction *Wait : RegisterWaits) {
    B.SetInsertPoint(Wait->getNextNode());
    for (AllocaInst *Slot : BusyRegisters) {
      Type *RegisterTy = Slot->getAllocatedType();
      auto *Pin = InlineAsm::get(
          FunctionType::get(RegisterTy, RegisterTy, false), "",
          "=" + constraintFor(RegisterTy, F.getDataLayout()) + ",0,~{memory}",
          /*hasSideEffects=*/true);
      B.CreateStore(B.CreateCall(Pin, B.CreateLoad(RegisterTy, Slot)), Slot);
    }
  }
}

} // namespace warpheat::lift
