#include "plugin/count/EmitManifest.h"

#include "plugin/ModuleSymbol.h"

using namespace llvm;

namespace warpheat {

template <typename T>
static void appendWords(std::vector<uint64_t> &Words, ArrayRef<T> Values) {
  const size_t Start = Words.size();
  Words.resize(Start + (Values.size() * sizeof(T) / sizeof(uint64_t)));
  copy(toStringRef(ArrayRef(reinterpret_cast<const uint8_t *>(Values.data()),
                            Values.size() * sizeof(T))),
       reinterpret_cast<char *>(Words.data() + Start));
}

/// Makes the symbol's own variable hold all three, one after another.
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

Error emitManifest(Module &M, StringRef Target, const CounterLayout &Layout,
                   const CounterTable &Table) {
  GlobalVariable *Symbol = findModuleSymbol(M);
  if (!Symbol)
    return createStringError("the source was preprocessed without a profile "
                             "flag; preprocess it through warpheat too");
  Expected<RawImage> Image = makeBlankImage(Layout);
  if (!Image)
    return Image.takeError();

  abi::Manifest Header = {.Table = nullptr,
                          .Magic = abi::ManifestMagic,
                          .Version = abi::ManifestVersion,
                          .NumShards = Table.Shape.NumShards,
                          .SlotsPerShard = Table.Shape.SlotsPerShard,
                          .BitmapBytes = Table.Shape.BitmapBytes,
                          .NumTerms = Table.Terms.size(),
                          .NumCounters = Layout.NumCounters,
                          .ImageSize = Image->Bytes.size(),
                          .ImageCountersOffset = Image->CountersOffset,
                          .ImageBitmapOffset = Image->BitmapOffset,
                          .Target = {}};
  copy(Target.take_front(sizeof(Header.Target) - 1), Header.Target);

  // As words, which take an eighth of the PTX tokens that bytes would.
  std::vector<uint64_t> Words;
  appendWords(Words, ArrayRef(Header));
  appendWords(Words, ArrayRef(Table.Terms));
  appendWords(Words, ArrayRef(Image->Bytes.data(), Image->Bytes.size()));

  Type *Pointer = Symbol->getValueType();
  Constant *Contents = ConstantStruct::getAnon(
      {ConstantExpr::getPointerCast(Table.Variable, Pointer),
       ConstantDataArray::get(M.getContext(), ArrayRef(Words).drop_front())});
  auto *Manifest = new GlobalVariable(
      M, Contents->getType(), /*isConstant=*/true, GlobalValue::InternalLinkage,
      Contents, "__warpheat_manifest", nullptr, GlobalValue::NotThreadLocal,
      Table.Variable->getAddressSpace());
  Symbol->setInitializer(ConstantExpr::getPointerCast(Manifest, Pointer));
  if (gpuTargetOf(M)->variablesAreAllocations())
    gatherInSymbol(*Symbol, *Manifest, *Table.Variable);
  return Error::success();
}

} // namespace warpheat
