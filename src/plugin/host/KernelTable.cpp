#include "plugin/host/KernelTable.h"

#include "abi/Descriptor.h"
#include "plugin/host/HostApi.h"
#include "profile/Descriptor.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace warpheat {

// The indices of the stub and the names among the operands of a registration
// call, and among the members of an offload entry.
static constexpr unsigned CallStub = 1;
static constexpr unsigned CallNames[] = {2, 3};
static constexpr unsigned EntryStub = 4;
static constexpr unsigned EntryName = 5;

KernelStubs::KernelStubs(Module &M) : M(M) {
  auto Add = [&](Value *Name, Value *Stub, User *Registrar) {
    StringRef Text;
    if (getConstantStringInfo(Name, Text) && isa<GlobalObject>(Stub)) {
      Registered[Text] = {cast<Constant>(Stub), Registrar};
      Unlisted.insert(Stub);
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

void KernelStubs::registerLike(const Registration &Generic, Constant *Handle,
                               StringRef Symbol) {
  Constant *Name =
      IRBuilder<>(M.getContext()).CreateGlobalString(Symbol, "", 0, &M);
  if (auto *Call = dyn_cast<CallInst>(Generic.Registrar)) {
    Instruction *VariantCall = Call->clone();
    VariantCall->insertAfter(Call->getIterator());
    VariantCall->setOperand(CallStub, Handle);
    for (const unsigned Operand : CallNames)
      VariantCall->setOperand(Operand, Name);
    return;
  }
  auto &Entry = cast<GlobalVariable>(*Generic.Registrar);
  auto &Members = cast<ConstantStruct>(*Entry.getInitializer());
  SmallVector<Constant *> Changed;
  for (Value *Member : Members.operands())
    Changed.push_back(cast<Constant>(Member));
  Changed[EntryStub] = Handle;
  Changed[EntryName] = Name;
  GlobalVariable *VariantEntry =
      emitGlobal(M, ConstantStruct::get(Members.getType(), Changed), true);
  VariantEntry->setSection(Entry.getSection());
  appendToUsed(M, VariantEntry);
}

/// Returns an abi::RegisteredKernel.
Constant *KernelStubs::emitKernel(StringRef Name, const BuiltKernel &Kernel,
                                  const Registration &Generic) {
  // HIP does not reveal which file's kernel a template's handle refers to.
  const bool GenericOnly = isHip(M) && Kernel.NamesVariables &&
                           cast<GlobalValue>(Generic.Stub)->isWeakForLinker();
  GlobalVariable *Descriptor =
      emitGlobal(M,
                 ConstantDataArray::getString(
                     M.getContext(), descriptorOf(Name, Kernel, GenericOnly)),
                 /*IsConstant=*/false);
  IRBuilder<> B(M.getContext());
  for (const auto [Index, Variant] : enumerate(variantsBuiltOf(Kernel)))
    registerLike(
        Generic,
        ConstantExpr::getInBoundsGetElementPtr(
            B.getInt8Ty(), Descriptor, B.getInt64(abi::variantOffset(Index))),
        Variant->Symbol);
  return ConstantStruct::getAnon({Generic.Stub, Descriptor});
}

GlobalVariable *KernelStubs::emitTable(const BuiltKernels &Kernels) {
  SmallVector<Constant *> Rows;
  for (const auto &[Name, Kernel] : Kernels)
    if (const auto Generic = Registered.find(Name);
        Generic != Registered.end()) {
      Rows.push_back(emitKernel(Name, Kernel, Generic->second));
      Unlisted.erase(Generic->second.Stub);
    }
  if (Rows.empty())
    return nullptr;
  ArrayType *Table = ArrayType::get(Rows.front()->getType(), Rows.size());
  return emitGlobal(M, ConstantArray::get(Table, Rows), /*IsConstant=*/true);
}

} // namespace warpheat
