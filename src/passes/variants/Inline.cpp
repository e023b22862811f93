// What a variant assumes stops at a call, and calls with an argument in common
// cannot share their work. So callees that the compiler left alone, because
// they are large or marked so, are inlined. Inlining keeps a program's meaning,
// but for the folding of constant arguments, which FoldHazards.cpp must see.

#include "passes/variants/Steps.h"

#include "llvm/Analysis/InlineCost.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace warpheat {

/// Of the kernel afterwards; ptxas takes seconds over that many.
static constexpr unsigned MaxInstructions = 20000;

static bool canBeRepeated(const Function &Callee, const GpuTarget &Target) {
  bool Can = true;
  for (const Instruction &Step : instructions(Callee)) {
    Can &= !Target.declaresNames(Step);
    // A second user would move it out of the generic kernel's code.
    forEachVariable(Step, [&](const GlobalVariable &Variable) {
      Can &= !Variable.hasLocalLinkage() ||
             Variable.getAddressSpace() != Target.sharedAddressSpace();
    });
  }
  return Can;
}

/// A constant stays behind its freeze, where FoldHazards.cpp can hide it.
static void unwrapUnlessConstant(FreezeInst &Wrapper) {
  if (Value *Inside = Wrapper.getOperand(0);
      !isa<Constant>(Inside) || isa<UndefValue>(Inside)) {
    Wrapper.replaceAllUsesWith(Inside);
    Wrapper.eraseFromParent();
  }
}

bool inlineCall(CallBase &Call, const GpuTarget &Target) {
  Function *Callee = Call.getCalledFunction();
  if (!Callee || Callee->isDeclaration() || Callee->isInterposable() ||
      Callee->hasOptNone() || !isInlineViable(*Callee).isSuccess() ||
      !canBeRepeated(*Callee, Target))
    return false;

  // The inliner folds as it copies, so it is shown no argument.
  auto Blank = [](Type *Of, BasicBlock::iterator Before) {
    return new FreezeInst(PoisonValue::get(Of), "", Before);
  };
  SmallVector<std::pair<FreezeInst *, Value *>> Arguments;
  for (Use &Given : Call.args()) {
    Arguments.emplace_back(Blank(Given->getType(), Call.getIterator()), Given);
    Given.set(Arguments.back().first);
  }
  FreezeInst *Result = nullptr;
  if (!Call.use_empty()) {
    Result = Blank(Call.getType(), std::next(Call.getIterator()));
    Call.replaceAllUsesWith(Result);
    Result->setOperand(0, &Call);
  }

  InlineFunctionInfo Unused;
  const bool Inlined = InlineFunction(Call, Unused).isSuccess();
  for (const auto [Wrapper, Given] : Arguments) {
    Wrapper->setOperand(0, Given);
    unwrapUnlessConstant(*Wrapper);
  }
  if (Result)
    unwrapUnlessConstant(*Result);
  return Inlined;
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
