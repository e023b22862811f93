// A structure's fields are the members that the kernel loads, whatever its type
// says. So the host compares exactly the bytes that the device would read, and
// padding matters only where a load covers it.

#include "passes/variants/Fields.h"

#include "passes/variants/ProgrammingModel.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace warpheat {

/// On every GPU, global and generic pointers have the same bits as on the host.
static constexpr unsigned GlobalAddressSpace = 1;

/// Returns the loads from \p Structure, or nothing if it may be written or its
/// address may escape.
static std::optional<SmallVector<LoadInst *>>
findLoads(const Argument &Structure) {
  SmallVector<LoadInst *> Loads;
  SmallSetVector<const Value *, 8> Addresses;
  Addresses.insert(&Structure);
  for (size_t I = 0; I < Addresses.size(); ++I) {
    for (const Use &Used : Addresses[I]->uses()) {
      User *TheUser = Used.getUser();
      const auto *Call = dyn_cast<CallBase>(TheUser);
      if (auto *Load = dyn_cast<LoadInst>(TheUser))
        Loads.push_back(Load);
      else if (isa<GetElementPtrInst, AddrSpaceCastInst, PHINode, SelectInst>(
                   TheUser))
        Addresses.insert(TheUser);
      else if (!isa<ICmpInst>(TheUser) &&
               !(Call && Call->isArgOperand(&Used) &&
                 Call->onlyReadsMemory(Used.getOperandNo()) &&
                 Call->doesNotCapture(Used.getOperandNo())))
        return std::nullopt;
    }
  }
  return Loads;
}

bool mayBeWritten(const Argument &Structure) { return !findLoads(Structure); }

static std::optional<Field> fieldOf(const Value &Read, const Argument &Arg,
                                    uint64_t Offset) {
  Type *Scalar = Read.getType();
  const DataLayout &Layout = Arg.getParent()->getDataLayout();
  abi::FieldKind Kind = abi::FieldKind::Integer;
  if (Scalar->isFloatTy() || Scalar->isDoubleTy())
    Kind = abi::FieldKind::Float;
  else if (Scalar->isPointerTy() &&
           Scalar->getPointerAddressSpace() <= GlobalAddressSpace)
    Kind = abi::FieldKind::Pointer;
  else if (!Scalar->isIntegerTy() ||
           !is_contained({1U, 8U, 16U, 32U, 64U}, Scalar->getIntegerBitWidth()))
    return std::nullopt;
  const uint64_t Size = Layout.getTypeStoreSize(Scalar);
  if (Offset > UINT16_MAX ||
      (Arg.hasPointeeInMemoryValueAttr() &&
       Offset + Size >
           Layout.getTypeAllocSize(Arg.getPointeeInMemoryValueType())))
    return std::nullopt;
  return Field{{static_cast<uint16_t>(Arg.getArgNo()),
                static_cast<uint16_t>(Offset), static_cast<uint8_t>(Size),
                Kind}};
}

FieldReads &entryFor(KernelFields &Fields, Field Of) {
  FieldReads &Entry = Fields[abi::FieldName(Of).Text];
  Entry.Of = Of;
  return Entry;
}

static void addMembers(KernelFields &Fields, Argument &Structure) {
  const DataLayout &Layout = Structure.getParent()->getDataLayout();
  std::multimap<uint64_t, LoadInst *> ByOffset;
  for (LoadInst *Load :
       findLoads(Structure).value_or(SmallVector<LoadInst *>())) {
    APInt Offset(Layout.getIndexTypeSizeInBits(Load->getPointerOperandType()),
                 0);
    if (Load->isSimple() &&
        Load->getPointerOperand()->stripAndAccumulateConstantOffsets(
            Layout, Offset, /*AllowNonInbounds=*/true) == &Structure)
      ByOffset.emplace(Offset.getZExtValue(), Load);
  }
  for (const auto &[Offset, Load] : ByOffset)
    if (const std::optional<Field> Member = fieldOf(*Load, Structure, Offset))
      entryFor(Fields, *Member).Reads.push_back(Load);
}

void ProgrammingModel::addFields(KernelFields &Fields, Function &Kernel,
                                 unsigned NumArguments,
                                 const GpuTarget &Target) const {
  for (Instruction &Inst : instructions(Kernel)) {
    const std::optional<Index> Read = Target.indexIn(Inst);
    if (Read && (Read->Of == Index::GridSize || Read->Of == Index::BlockSize))
      Fields[ShapeFields[Read->Axis + (Read->Of == Index::BlockSize ? 3 : 0)]]
          .Reads.push_back(&Inst);
  }

  for (Argument &Arg : Kernel.args()) {
    if (Arg.getArgNo() >= NumArguments || Arg.use_empty())
      continue;
    if (Arg.hasPointeeInMemoryValueAttr())
      addMembers(Fields, Arg);
    else if (const std::optional<Field> Scalar = fieldOf(Arg, Arg, 0))
      entryFor(Fields, *Scalar).Reads.push_back(&Arg);
  }
}

KernelFields findFields(Function &Kernel, unsigned NumArguments,
                        const GpuTarget &Target) {
  KernelFields Fields;
  for (unsigned I = 0; I < abi::NumShapeFields; ++I)
    entryFor(Fields, {abi::shapeField(I)});
  GpuTarget::modelOf(*Kernel.getParent())
      .addFields(Fields, Kernel, NumArguments, Target);
  return Fields;
}

FieldsByRead fieldsByRead(const KernelFields &Fields,
                          function_ref<bool(Field)> Include) {
  FieldsByRead FieldOf;
  for (const FieldReads &Entry : make_second_range(Fields))
    if (!Include || Include(Entry.Of))
      for (const Value *Read : Entry.Reads)
        FieldOf[Read] = Entry.Of;
  return FieldOf;
}

} // namespace warpheat
