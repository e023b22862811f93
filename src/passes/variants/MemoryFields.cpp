#include "passes/variants/MemoryFields.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace warpheat {

/// NVPTX and AMDGPU both use this address space for `__constant__` variables.
static constexpr unsigned ConstantAddressSpace = 4;
/// A value at a larger offset is taken to be data, and not a setting.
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
  const FieldsByRead Pointers = fieldsByRead(Fields, holdsPointer);
  const DataLayout &Layout = Body.getDataLayout();
  MemoryReads Reads;
  for (Instruction &Inst : instructions(Body)) {
    auto *Load = dyn_cast<LoadInst>(&Inst);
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
    MemoryField First = {.Offset = static_cast<unsigned>(Offset.getZExtValue()),
                         .Size = Load->getType()->getScalarSizeInBits() / 8};
    const auto *Variable = dyn_cast<GlobalVariable>(Base);
    if (Pointers.contains(Base))
      First.Pointer = Pointers.at(Base);
    else if (Variable && Variable->hasName() &&
             Variable->getAddressSpace() != Target.sharedAddressSpace() &&
             First.Offset + Bytes <=
                 Layout.getTypeAllocSize(Variable->getValueType()))
      First.Variable = Variable->getName();
    else
      continue;

    MemoryRead &Read = Reads[Load] = {.Base = Base};
    for (uint64_t ElementOffset = 0; ElementOffset < Bytes;
         ElementOffset += First.Size) {
      Read.Elements.push_back(First);
      Read.Elements.back().Offset += ElementOffset;
    }
  }
  return Reads;
}

} // namespace warpheat
