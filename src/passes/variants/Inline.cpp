// What a variant assumes stops at a call, and calls with an argument in common
// cannot share their work. So callees that the compiler left alone, because
// they are large or marked so, are inlined. The inliner folds constant
// arguments as it copies, so what it is given is a copy with the hardware's
// meaning.

#include "passes/variants/Steps.h"

#include "passes/variants/HardwareMeaning.h"

#include "llvm/Analysis/InlineCost.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace warpheat {

/// The limit on the kernel's size after inlining. ptxas takes seconds for that
/// many instructions.
static constexpr unsigned MaxInstructions = 20000;

static bool canBeRepeated(const Function &Callee, const GpuTarget &Target) {
  bool Repeatable = true;
  for (const Instruction &Inst : instructions(Callee)) {
    Repeatable &= !Target.declaresNames(Inst);
    // A second user would move a shared variable out of the generic kernel.
    forEachVariable(Inst, [&](const GlobalVariable &Variable) {
      Repeatable &= !Variable.hasLocalLinkage() ||
                    Variable.getAddressSpace() != Target.sharedAddressSpace();
    });
  }
  return Repeatable;
}

bool inlineCall(CallBase &Call, const GpuTarget &Target) {
  Function *Callee = Call.getCalledFunction();
  if (!Callee || Callee->isDeclaration() || Callee->isInterposable() ||
      Callee->hasOptNone() || !isInlineViable(*Callee).isSuccess() ||
      !canBeRepeated(*Callee, Target))
    return false;

  ValueToValueMapTy Map;
  Function *Copy = CloneFunction(Callee, Map);
  giveHardwareMeaning(*Copy, Target);
  Call.setCalledFunction(Copy);
  InlineFunctionInfo Unused;
  const bool Inlined = InlineFunction(Call, Unused).isSuccess();
  Copy->replaceAllUsesWith(Callee);
  Copy->eraseFromParent();
  return Inlined;
}

Error inlineCalls(Draft &Variant) {
  if (Cooperation::of(Variant.Body, Variant.Target).MayRecurse)
    return decline("it may recurse");
  unsigned Size = Variant.Body.getInstructionCount();
  const unsigned Original = Size;
  // Each iteration inlines one level of the call tree.
  for (unsigned Before = 0; std::exchange(Before, Size) != Size;) {
    SmallVector<CallBase *> Calls;
    for (Instruction &Inst : instructions(Variant.Body))
      if (auto *Call = dyn_cast<CallBase>(&Inst);
          Call && Call->getCalledFunction())
        Calls.push_back(Call);
    for (CallBase *Call : Calls)
      if (const unsigned Added =
              Call->getCalledFunction()->getInstructionCount();
          Size + Added <= MaxInstructions && inlineCall(*Call, Variant.Target))
        Size += Added;
  }
  return Size != Original ? Error::success()
                          : decline("it has no call to inline");
}

} // namespace warpheat
