#include "passes/count/EmitManifest.h"

#include "passes/ModuleSymbol.h"

using namespace llvm;

namespace warpheat {

/// Moves the manifest and the table into the module symbol's variable, after
/// its pointer.
static void gatherInSymbol(GlobalVariable &Symbol, GlobalVariable &Manifest,
                           GlobalVariable &Table) {
  GlobalVariable *Parts[] = {&Symbol, &Manifest, &Table};
  const DataLayout &Sizes = Symbol.getDataLayout();
  IRBuilder<> B(Symbol.getContext());
  SmallVector<Constant *> Members;
  uint64_t End = 0;
  SmallVector<uint64_t> Offsets;
  for (GlobalVariable *Part : Parts) {
    Offsets.push_back(alignTo(End, Sizes.getPreferredAlign(Part)));
    Members.append({Constant::getNullValue(
                        ArrayType::get(B.getInt8Ty(), Offsets.back() - End)),
                    Part->getInitializer()});
    End = Offsets.back() + Sizes.getTypeAllocSize(Part->getValueType());
  }
  Symbol.replaceInitializer(ConstantStruct::getAnon(Members, /*Packed=*/true));
  Symbol.setAlignment(Table.getAlign());
  for (const auto [Part, Offset] : drop_begin(zip_equal(Parts, Offsets))) {
    Part->replaceAllUsesWith(
        B.CreateInBoundsPtrAdd(&Symbol, B.getInt64(Offset)));
    Part->eraseFromParent();
  }
}

Error emitManifest(Module &M, const GpuTarget &Gpu, StringRef Target,
                   const CounterLayout &Layout, const CounterTable &Table) {
  GlobalVariable *Symbol = findModuleSymbol(M);
  if (!Symbol)
    return createStringError("the source was preprocessed without a profile "
                             "flag; preprocess it through warpheat too");
  Expected<std::vector<uint64_t>> Words = Table.Slots.manifest(Target, Layout);
  if (!Words)
    return Words.takeError();

  Type *Pointer = Symbol->getValueType();
  Constant *Contents = ConstantStruct::getAnon(
      {ConstantExpr::getPointerCast(Table.Variable, Pointer),
       ConstantDataArray::get(M.getContext(), *Words)});
  auto *Manifest = new GlobalVariable(
      M, Contents->getType(), /*isConstant=*/true, GlobalValue::InternalLinkage,
      Contents, "__warpheat_manifest", nullptr, GlobalValue::NotThreadLocal,
      Table.Variable->getAddressSpace());
  Symbol->setInitializer(ConstantExpr::getPointerCast(Manifest, Pointer));
  if (Gpu.variablesAreAllocations())
    gatherInSymbol(*Symbol, *Manifest, *Table.Variable);
  return Error::success();
}

} // namespace warpheat
