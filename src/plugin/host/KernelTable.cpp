#include "plugin/host/KernelTable.h"

#include "plugin/host/HostApi.h"
#include "support/Messages.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace warpheat {

// The operands of a registering call, and the members of an offload entry.
static constexpr unsigned CallStub = 1;
static constexpr unsigned CallNames[] = {2, 3};
static constexpr unsigned EntryStub = 4;
static constexpr unsigned EntryName = 5;

KernelStubs::KernelStubs(Module &M) : M(M) {
  auto Add = [&](Value *Name, Value *Stub, User *By) {
    StringRef Text;
    if (getConstantStringInfo(Name, Text) && isa<GlobalObject>(Stub)) {
      Registered[Text] = {cast<Constant>(Stub), By};
      LeftAlone.insert(Stub);
    }
  };
  if (Function *Register = M.getFunction(isHip(M) ? "__hipRegisterFunction"
                                                  : "__cudaRegisterFunction"))
    for (User *Call : Register->users())
      if (isa<CallInst>(Call))
        Add(Call->getOperand(CallNames[0]), Call->getOperand(CallStub), Call);
  for (GlobalVariable &Entry : M.globals())
    if (Entry.getSection().starts_with("llvm_offload_entries") &&
        isa<ConstantStruct>(Entry.getInitializer()))
      Add(Entry.getInitializer()->getOperand(EntryName),
          Entry.getInitializer()->getOperand(EntryStub), &Entry);
}

static GlobalVariable *emitGlobal(Module &M, Constant *Contents,
                                  bool IsConstant) {
  auto *Variable = new GlobalVariable(M, Contents->getType(), IsConstant,
                                      GlobalValue::PrivateLinkage, Contents,
                                      "warpheat.table");
  Variable->setAlignment(Align(8));
  return Variable;
}

static Constant *emitString(Module &M, StringRef Text) {
  return IRBuilder<>(M.getContext()).CreateGlobalString(Text, "", 0, &M);
}

static Constant *bytesOf(Module &M, const void *Start, size_t Size) {
  return ConstantDataArray::get(
      M.getContext(), ArrayRef(static_cast<const uint8_t *>(Start), Size));
}

template <typename T> static Constant *emitArray(Module &M, ArrayRef<T> Items) {
  static_assert(std::has_unique_object_representations_v<T>, "has padding");
  if (Items.empty())
    return ConstantPointerNull::get(PointerType::getUnqual(M.getContext()));
  return emitGlobal(M, bytesOf(M, Items.data(), Items.size() * sizeof(T)),
                    true);
}

/// \p Record, with \p Pointers in place of its first members.
template <typename T>
static Constant *recordOf(Module &M, const T &Record,
                          SmallVector<Constant *> Pointers) {
  static_assert(std::has_unique_object_representations_v<T>, "has padding");
  const size_t Skipped = Pointers.size() * sizeof(void *);
  Pointers.push_back(bytesOf(M,
                             reinterpret_cast<const char *>(&Record) + Skipped,
                             sizeof(T) - Skipped));
  return ConstantStruct::getAnon(Pointers);
}

static GlobalVariable *emitRecords(Module &M, ArrayRef<Constant *> Records) {
  return emitGlobal(
      M,
      ConstantArray::get(ArrayType::get(Records[0]->getType(), Records.size()),
                         Records),
      /*IsConstant=*/false);
}

static Constant *variantRecord(Module &M, StringRef Kernel,
                               const BuiltVariant &Built) {
  const VariantRecord Own(Built);
  return recordOf(
      M, Own.Record,
      {emitString(M, Built.Name), emitString(M, variantId(Kernel, Built.Name)),
       emitString(M, Built.Symbol), emitArray(M, ArrayRef(Own.Conditions)),
       emitArray(M, ArrayRef(Own.Buffers)),
       emitArray(M, ArrayRef(Own.Bounds))});
}

void KernelStubs::registerLike(const Registration &Generic, Constant *Handle,
                               StringRef Symbol) {
  Constant *Name = emitString(M, Symbol);
  if (auto *Call = dyn_cast<CallInst>(Generic.By)) {
    Instruction *Own = Call->clone();
    Own->insertAfter(Call->getIterator());
    Own->setOperand(CallStub, Handle);
    for (const unsigned Operand : CallNames)
      Own->setOperand(Operand, Name);
    return;
  }
  auto &Entry = cast<GlobalVariable>(*Generic.By);
  auto &Members = cast<ConstantStruct>(*Entry.getInitializer());
  SmallVector<Constant *> Changed;
  for (Value *Member : Members.operands())
    Changed.push_back(cast<Constant>(Member));
  Changed[EntryStub] = Handle;
  Changed[EntryName] = Name;
  GlobalVariable *Own =
      emitGlobal(M, ConstantStruct::get(Members.getType(), Changed), true);
  Own->setSection(Entry.getSection());
  appendToUsed(M, Own);
}

Constant *KernelStubs::emitVariants(StringRef Name, const BuiltKernel &Kernel,
                                    uint32_t &Count) {
  auto Variants =
      make_filter_range(Kernel.Variants, [](const BuiltVariant &Built) {
        return Built.Declined.empty();
      });
  SmallVector<Constant *> Records;
  for (const BuiltVariant &Built : Variants)
    Records.push_back(variantRecord(M, Name, Built));
  Count = Records.size();
  if (Records.empty())
    return ConstantPointerNull::get(PointerType::getUnqual(M.getContext()));

  GlobalVariable *Table = emitRecords(M, Records);
  IRBuilder<> B(M.getContext());
  for (const auto &[Index, Built] : enumerate(Variants))
    registerLike(Registered.at(Name),
                 ConstantExpr::getInBoundsGetElementPtr(
                     Records[0]->getType(), Table, B.getInt64(Index)),
                 Built.Symbol);
  return Table;
}

GlobalVariable *KernelStubs::emitTable(const BuiltKernels &Kernels) {
  const bool IsHip = isHip(M);
  SmallVector<Constant *> Records;
  for (const auto &[Name, Kernel] : Kernels) {
    const auto Found = Registered.find(Name);
    if (Found == Registered.end())
      continue;
    const SmallVector<abi::Field> Fields(Kernel.Fields.begin(),
                                         Kernel.Fields.end());
    abi::Kernel Record = {.NumFields = static_cast<uint32_t>(Fields.size()),
                          .NumArguments = Kernel.NumArguments,
                          .NamesVariables = Kernel.NamesVariables,
                          .MayWait = Kernel.Effects.MayWait};
    // HIP does not say which file's kernel a template's handle stands for.
    Record.GenericOnly =
        IsHip && Kernel.NamesVariables &&
        cast<GlobalValue>(Found->second.Stub)->isWeakForLinker();
    Constant *Variants = emitVariants(Name, Kernel, Record.NumVariants);
    Records.push_back(recordOf(M, Record,
                               {Found->second.Stub, emitString(M, Name),
                                emitString(M, readableName(Name)),
                                emitArray(M, ArrayRef(Fields)), Variants}));
    LeftAlone.erase(Found->second.Stub);
  }
  return Records.empty() ? nullptr : emitRecords(M, Records);
}

} // namespace warpheat
