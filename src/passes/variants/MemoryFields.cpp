#include "passes/variants/MemoryFields.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace warpheat {

/// NVPTX and AMDGPU both give this number to `__constant__` variables.
static constexpr unsigned ConstantAddressSpace = 4;
/// What lies further in is data, and no setting.
static constexpr uint64_t MaxOffset = 1 << 16;

bool isInConstantMemory(const Value &Base) {
  return isa<GlobalVariable>(Base) &&
         Base.getType()->getPointerAddressSpace() == ConstantAddressSpace;
}

static bool isNumber(const Type &Element) {
  return Element.isFloatTy() || Element.isDoubleTy() ||
         (Element.isIntegerTy() &&
          is_contained({8U, 16U, 32U, 64U}, Element.getIntegerBitWidth()));
}

MemoryReads findMemoryReads(Function &Body, const KernelFields &Fields,
                            const GpuTarget &Target) {
  DenseMap<const Value *, Field> Pointers;
  for (const auto &[Name, Found] : Fields)
    if (Found.Of.Kind == abi::FieldKind::Pointer)
      for (const Value *Read : Found.Reads)
        Pointers[Read] = Found.Of;

  const DataLayout &Layout = Body.getDataLayout();
  MemoryReads Reads;
  for (Instruction &Next : instructions(Body)) {
    auto *Load = dyn_cast<LoadInst>(&Next);
    if (!Load || !Load->isSimple() ||
        !isNumber(*Load->getType()->getScalarType()) ||
        !is_contained({0U, Target.globalAddressSpace(), ConstantAddressSpace},
                      Load->getPointerAddressSpace()))
      continue;
    APInt Offset(Layout.getIndexTypeSizeInBits(Load->getPointerOperandType()),
                 0);
    Value *Base = Load->getPointerOperand()->stripAndAccumulateConstantOffsets(
        Layout, Offset, /*AllowNonInbounds=*/true);
    const uint64_t Bytes = Layout.getTypeStoreSize(Load->getType());
    if (Offset.uge(MaxOffset))
      continue;
    MemoryField Place = {.Offset = static_cast<unsigned>(Offset.getZExtValue()),
                         .Size = Load->getType()->getScalarSizeInBits() / 8};
    const auto *Variable = dyn_cast<GlobalVariable>(Base);
    if (Pointers.contains(Base))
      Place.Pointer = Pointers.at(Base);
    else if (Variable && Variable->hasName() &&
             Variable->getAddressSpace() != Target.sharedAddressSpace() &&
             Place.Offset + Bytes <=
                 Layout.getTypeAllocSize(Variable->getValueType()))
      Place.Variable = Variable->getName();
    else
      continue;

    MemoryRead &Read = Reads[Load] = {.Base = Base};
    for (uint64_t Done = 0; Done < Bytes; Done += Place.Size) {
      Read.Elements.push_back(Place);
      Read.Elements.back().Offset += Done;
    }
  }
  return Reads;
}

} // namespace warpheat
