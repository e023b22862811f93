// Plain and volatile accesses become LLVM's, and so do relaxed atomics whose
// scope is the GPU. LLVM cannot print a cache hint, and drops the scope and the
// ordering of other atomics, so those stay as inline PTX.

#include "lift/FunctionLifter.h"

#include "ptx/Numbers.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace llvm::NVPTXAS;

namespace warpheat::lift {

/// LLVM would split a wider access on most GPUs.
static constexpr unsigned MaxAccessBits = 128;

unsigned FunctionLifter::takeSpace() {
  // A kernel's parameters, the only ones that cvta converts, are accessed
  // through generic addresses. A device function's parameters are in local
  // memory once their addresses are taken.
  if (const StringRef Kind =
          takeOneOf({"param", "param::entry", "param::func"});
      !Kind.empty())
    return Source.isKernel() || Kind == "param::entry" || opcode() == "cvta"
               ? ADDRESS_SPACE_GENERIC
               : ADDRESS_SPACE_LOCAL;
  return StringSwitch<unsigned>(
             takeOneOf({"global", "shared", "shared::cta", "const", "local"}))
      .Case("global", ADDRESS_SPACE_GLOBAL)
      .StartsWith("shared", ADDRESS_SPACE_SHARED)
      .Case("const", ADDRESS_SPACE_CONST)
      .Case("local", ADDRESS_SPACE_LOCAL)
      .Default(ADDRESS_SPACE_GENERIC);
}

Value *FunctionLifter::readAddress(StringRef Operand, unsigned Space) {
  PointerType *PointerTy = B.getPtrTy(Space);
  if (!Operand.consume_front("[") || !Operand.consume_back("]"))
    reject();
  const auto [Name, Rest] = ptx::splitOffset(Operand);
  const std::optional<uint64_t> Offset =
      Rest.empty() ? 0 : ptx::integerIn(Rest);
  Value *Base =
      Name.empty() ? Constant::getNullValue(PointerTy) : addressOf(Name);
  if (const auto [RegisterTy, Slot] = lookUp(Name);
      RegisterTy && RegisterTy->isIntegerTy())
    Base = B.CreateIntToPtr(B.CreateLoad(RegisterTy, Slot), PointerTy);
  if (!Base || !Offset ||
      (Base->getType() != PointerTy && Space != ADDRESS_SPACE_GENERIC)) {
    reject();
    return Constant::getNullValue(PointerTy);
  }
  // A variable keeps its own space, also in a generic access.
  return *Offset == 0 ? Base : B.CreatePtrAdd(Base, B.getInt64(*Offset));
}

void FunctionLifter::liftLoad() {
  const bool IsParameter = any_of(Current.Modifiers, [](StringRef Modifier) {
    return Modifier.starts_with("param");
  });
  const unsigned Space = takeSpace();
  const bool IsVolatile = takeOneOf({"weak", "volatile"}) == "volatile";
  const bool IsReadOnly = take("nc");
  const unsigned Length = takeVectorLength();
  const PtxType Element = takeType();
  const SmallVector<StringRef> Targets =
      Length == 1 ? SmallVector{operand(0).trim("{} \t")}
                  : elementsOf(operand(0));
  const unsigned Bytes = Element.width() / 8;
  if (Targets.size() != Length || Bytes == 0 || numOperands() != 2 ||
      Length * Element.width() > MaxAccessBits ||
      (IsVolatile && Bytes > sizeof(uint64_t)))
    return reject();
  Value *Address = readAddress(operand(1), Space);
  const Align Alignment(uint64_t{Length} * Bytes);

  // Each member of an argument is a field of the launch, and needs its own
  // load.
  if (IsParameter) {
    for (const auto [Index, Target] : enumerate(Targets))
      write(Target,
            B.CreateAlignedLoad(
                Element.Bits,
                B.CreatePtrAdd(Address, B.getInt64(Index * Bytes)),
                commonAlignment(Alignment, Index * Bytes)),
            Element.Signed);
    return;
  }
  LoadInst *Load = B.CreateAlignedLoad(
      Length == 1 ? Element.Bits : FixedVectorType::get(Element.Bits, Length),
      Address, Alignment, IsVolatile);
  if (IsReadOnly)
    Load->setMetadata(LLVMContext::MD_invariant_load,
                      MDNode::get(F.getContext(), {}));
  for (const auto [Index, Target] : enumerate(Targets))
    write(Target, Length == 1 ? Load : B.CreateExtractElement(Load, Index),
          Element.Signed);
}

void FunctionLifter::liftStore() {
  const unsigned Space = takeSpace();
  const bool IsVolatile = takeOneOf({"weak", "volatile"}) == "volatile";
  const unsigned Length = takeVectorLength();
  const PtxType Element = takeType();
  const SmallVector<StringRef> Sources =
      Length == 1 ? SmallVector{operand(1).trim("{} \t")}
                  : elementsOf(operand(1));
  const unsigned Bytes = Element.width() / 8;
  if (Sources.size() != Length || Bytes == 0 || numOperands() != 2 ||
      Length * Element.width() > MaxAccessBits ||
      (IsVolatile && Bytes > sizeof(uint64_t)))
    return reject();
  Value *Data = read(Sources.front(), Element.Bits);
  if (Length != 1) {
    Value *Vector =
        Constant::getNullValue(FixedVectorType::get(Element.Bits, Length));
    for (const auto [Index, Part] : enumerate(Sources))
      Vector = B.CreateInsertElement(Vector, read(Part, Element.Bits), Index);
    Data = Vector;
  }
  B.CreateAlignedStore(Data, readAddress(operand(0), Space),
                       Align(uint64_t{Length} * Bytes), IsVolatile);
}

void FunctionLifter::liftAtomic() {
  constexpr AtomicOrdering Relaxed = AtomicOrdering::Monotonic;
  const SyncScope::ID Gpu = F.getContext().getOrInsertSyncScopeID("device");
  take("relaxed");
  take("gpu");
  const unsigned Space = takeSpace();
  const PtxType Ty = takeType();
  const unsigned First = opcode() == "atom" ? 1 : 0;
  if (Ty.width() != 32 && Ty.width() != 64)
    return reject();
  Value *Address = readAddress(operand(First), Space);
  Value *Operand = read(First + 1, Ty.Bits);
  Value *Old = nullptr;
  if (!Ty.isFloat() && take("cas")) {
    Value *Desired = read(First + 2, Ty.Bits);
    Old = B.CreateExtractValue(B.CreateAtomicCmpXchg(Address, Operand, Desired,
                                                     MaybeAlign(), Relaxed,
                                                     Relaxed, Gpu),
                               0);
  } else if (const AtomicRMWInst::BinOp Update = takeAtomicUpdate(*this, Ty);
             Update != AtomicRMWInst::BAD_BINOP) {
    Old =
        B.CreateAtomicRMW(Update, Address, Operand, MaybeAlign(), Relaxed, Gpu);
  } else {
    return reject();
  }
  if (First == 1)
    write(Old);
}

void FunctionLifter::liftAddressCast() {
  const bool ToSpace = take("to");
  PointerType *From = B.getPtrTy();
  PointerType *To = B.getPtrTy(takeSpace());
  if (!ToSpace)
    std::swap(From, To);
  if (!take("u64"))
    return reject();
  Value *Address = B.CreateIntToPtr(read(1, B.getInt64Ty()), From);
  write(B.CreatePtrToInt(B.CreateAddrSpaceCast(Address, To), B.getInt64Ty()));
}

void FunctionLifter::liftStackOperation() {
  PointerType *Local = B.getPtrTy(ADDRESS_SPACE_LOCAL);
  Type *Word = takeType().Bits;
  if (!Word->isIntegerTy())
    return reject();
  if (opcode() == "stackrestore") {
    B.CreateStackRestore(B.CreateAddrSpaceCast(
        B.CreateIntToPtr(read(0, Word), Local), B.getPtrTy()));
    return;
  }
  Value *Top = nullptr;
  if (opcode() == "alloca") {
    const uint64_t Alignment =
        numOperands() > 2 ? ptx::integerIn(operand(2)).value_or(0) : 8;
    if (!isPowerOf2_64(Alignment) || Alignment > Value::MaximumAlignment)
      return reject();
    AllocaInst *Block = B.CreateAlloca(B.getInt8Ty(), read(1, Word));
    Block->setAlignment(Align(Alignment));
    Top = Block;
  } else {
    Top = B.CreateStackSave();
  }
  write(B.CreatePtrToInt(B.CreateAddrSpaceCast(Top, Local), Word));
}

bool FunctionLifter::liftMemory() {
  using Self = FunctionLifter;
  const auto Lift = StringSwitch<void (Self::*)()>(opcode())
                        .Case("ld", &Self::liftLoad)
                        .Case("st", &Self::liftStore)
                        .Cases({"atom", "red"}, &Self::liftAtomic)
                        .Case("cvta", &Self::liftAddressCast)
                        .Cases({"alloca", "stacksave", "stackrestore"},
                               &Self::liftStackOperation)
                        .Default(nullptr);
  if (Lift)
    (this->*Lift)();
  return Lift;
}

} // namespace warpheat::lift
