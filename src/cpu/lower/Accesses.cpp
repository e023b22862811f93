#include "cpu/lower/Accesses.h"

#include "cpu/lower/Emit.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace warpheat::cpu {

SmallVector<Access, 2> accessesOf(Instruction &I) {
  auto AccessThrough = [&](unsigned Operand, const Value *Data) {
    return Access{
        &I.getOperandUse(Operand),
        ConstantInt::get(Type::getInt64Ty(I.getContext()),
                         I.getDataLayout().getTypeStoreSize(Data->getType())),
        !isa<LoadInst>(I)};
  };
  if (isa<LoadInst>(I))
    return {AccessThrough(0, &I)};
  if (isa<StoreInst>(I))
    return {AccessThrough(1, I.getOperand(0))};
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I))
    return {AccessThrough(0, I.getOperand(1))};
  if (auto *Copy = dyn_cast<MemTransferInst>(&I))
    return {{&Copy->getRawSourceUse(), Copy->getLength(), false},
            {&Copy->getRawDestUse(), Copy->getLength(), true}};
  if (auto *Fill = dyn_cast<MemSetInst>(&I))
    return {{&Fill->getRawDestUse(), Fill->getLength(), true}};
  return {};
}

static bool isEntryArgument(const Value *Object, unsigned Number) {
  const auto *Parameter = dyn_cast<Argument>(Object);
  return Parameter && Parameter->getArgNo() == Number &&
         Parameter->getParent()->hasFnAttribute(EntryAttribute);
}

static bool isThreadOrBlock(const Value *Object) {
  if (const auto *Load = dyn_cast<LoadInst>(Object))
    Object = getUnderlyingObject(Load->getPointerOperand());
  const auto *Call = dyn_cast<CallBase>(Object);
  return isEntryArgument(Object, 0) || (Call && callsHost(*Call, calls::self));
}

bool isPrivate(const Value &Address) {
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(&Address, Objects, nullptr, /*MaxLookup=*/0);
  return all_of(Objects, [](const Value *Object) {
    return isa<AllocaInst>(Object) || isEntryArgument(Object, 1) ||
           isThreadOrBlock(Object) || Object->getName().contains("__warpheat_");
  });
}

bool isKernelArgument(const Value &Pointer) {
  const auto *Load = dyn_cast<LoadInst>(&Pointer);
  return Load &&
         isEntryArgument(getUnderlyingObject(Load->getPointerOperand()), 1);
}

} // namespace warpheat::cpu
