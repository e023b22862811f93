// What a variant assumes stops at a call, and calls with an argument in common
// cannot share their work. So callees that the compiler left alone, because
// they are large or marked so, are inlined. Inlining keeps a program's meaning,
// but for the folding of constant arguments, which FoldHazards.cpp must see.

#include "plugin/variants/Steps.h"

#include "llvm/Analysis/InlineCost.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace warpheat {

/// Of the kernel afterwards; ptxas takes seconds over that many.
static constexpr unsigned MaxInstructions = 20000;

/// A second user would move such a variable out of the generic kernel's code.
static bool hasPrivateShared(const Function &Callee, const GpuTarget &Target) {
  bool Found = false;
  for (const Instruction &Step : instructions(Callee))
    forEachVariable(Step, [&](const GlobalVariable &Variable) {
      Found |= Variable.hasLocalLinkage() &&
               Variable.getAddressSpace() == Target.sharedAddressSpace();
    });
  return Found;
}

bool inlineCall(CallBase &Call, const GpuTarget &Target) {
  Function *Callee = Call.getCalledFunction();
  if (!Callee || Callee->isDeclaration() || Callee->isInterposable() ||
      Callee->hasOptNone() || !isInlineViable(*Callee).isSuccess() ||
      hasPrivateShared(*Callee, Target))
    return false;
  for (Use &Given : Call.args())
    if (isa<ConstantInt, ConstantFP>(Given))
      Given.set(new FreezeInst(Given, "", Call.getIterator()));
  InlineFunctionInfo Unused;
  return InlineFunction(Call, Unused).isSuccess();
}

Error inlineCalls(Draft &Variant) {
  if (Cooperation::of(Variant.Body, Variant.Target).MayRecurse)
    return decline("it may recurse");
  unsigned Size = Variant.Body.getInstructionCount();
  const unsigned Original = Size;
  // A level of the call tree at a time.
  for (unsigned Before = 0; std::exchange(Before, Size) != Size;) {
    SmallVector<CallBase *> Calls;
    for (Instruction &Step : instructions(Variant.Body))
      if (auto *Call = dyn_cast<CallBase>(&Step);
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
