// An indirect call becomes
//
//   if (f == likely) likely(x); else f(x);
//
// with `likely` inlined, which is right whatever f is. The likely targets are
// the functions that the call could reach and that were entered most. Their
// entry counts are exact and cost nothing more, where LLVM's value profile
// would need a table of targets that every warp updates.

#include "passes/variants/Steps.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"

using namespace llvm;

namespace warpheat {

/// Each target adds a comparison for the other targets, and uses registers.
static constexpr size_t MaxTargets = 3;
static constexpr double MinShare = 0.1;

/// Returns the functions in the vtable slot of a virtual call. It finds them
/// only in classes with plain inheritance.
static SmallPtrSet<const Value *, 8> virtualTargets(const CallBase &Call) {
  SmallPtrSet<const Value *, 8> Targets;
  const auto *Slot = dyn_cast<LoadInst>(Call.getCalledOperand());
  APInt Offset(64, 0);
  if (!Slot || Slot->getPointerAddressSpace() != 0 ||
      !isa<LoadInst>(
          Slot->getPointerOperand()->stripAndAccumulateInBoundsConstantOffsets(
              Call.getDataLayout(), Offset)))
    return Targets;
  // Two words come before the first function.
  const unsigned Element = 2 + (Offset.getZExtValue() / 8);
  for (const GlobalVariable &Table : Call.getModule()->globals())
    if (Table.getName().starts_with("_ZTV") && Table.hasInitializer())
      if (const Constant *Slots =
              Table.getInitializer()->getAggregateElement(0U))
        if (const Constant *Entry = Slots->getAggregateElement(Element))
          Targets.insert(Entry->stripPointerCasts());
  return Targets;
}

SmallVector<Function *> usualTargets(SmallVector<CountedTarget> Possible) {
  sort(Possible, [](const auto &A, const auto &B) {
    return std::pair(B.first, A.second->getName()) <
           std::pair(A.first, B.second->getName());
  });

  const double Total = sum_of(make_first_range(Possible));
  SmallVector<Function *> Likely;
  for (const auto &[Entries, Target] :
       ArrayRef(Possible).take_front(MaxTargets))
    if (Entries >= MinShare * Total)
      Likely.push_back(Target);
  return Likely;
}

static SmallVector<Function *> likelyTargets(CallBase &Call,
                                             const Module &Profiled) {
  const SmallPtrSet<const Value *, 8> Virtual = virtualTargets(Call);
  SmallVector<CountedTarget> Possible;
  for (Function &Target : *Call.getModule()) {
    const Function *Same = Profiled.getFunction(Target.getName());
    if (Target.getFunctionType() != Call.getFunctionType() || !Same ||
        Target.isDeclaration() || Target.hasKernelCallingConv() ||
        !Target.hasAddressTaken() || !isLegalToPromote(Call, &Target))
      continue;
    if (const auto Entries = Same->getEntryCount();
        Entries && Entries->getCount() != 0)
      Possible.emplace_back(Entries->getCount(), &Target);
  }
  auto InSlot = [&](const auto &Entry) {
    return Virtual.contains(Entry.second);
  };
  if (any_of(Possible, InSlot))
    erase_if(Possible, std::not_fn(InSlot));
  return usualTargets(std::move(Possible));
}

void inlineTarget(CallBase &Call, const GpuTarget &Target) {
  if (none_of(instructions(*Call.getCalledFunction()), IsaPred<AllocaInst>))
    inlineCall(Call, Target);
}

Error promoteCalls(Draft &Variant, const Module &Profiled) {
  SmallVector<CallBase *> Indirect;
  for (Instruction &Inst : instructions(Variant.Body))
    if (auto *Call = dyn_cast<CallBase>(&Inst); Call && Call->isIndirectCall())
      Indirect.push_back(Call);

  bool Promoted = false;
  for (CallBase *Call : Indirect) {
    for (Function *Target : likelyTargets(*Call, Profiled)) {
      inlineTarget(promoteCallWithIfThenElse(*Call, Target), Variant.Target);
      Promoted = true;
    }
  }
  return Promoted ? Error::success()
                  : decline("it has no indirect call with a usual target");
}

} // namespace warpheat
