// No back end knows pins (see Pins.cpp), so those that are left after the last
// optimization must become ordinary code. Most become their operand, or a move
// that the back end cannot see through. Where ptxas must not see a constant
// either, they mix in a zero that is known only when the kernel runs.

#include "passes/variants/PinHazards.h"
#include "passes/variants/Pins.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace warpheat::pins;

namespace warpheat {

/// Returns the value of \p Pin's operand, in a form that no compiler can fold.
static Value *hide(CallInst &Pin, const GpuTarget &Target) {
  Value *Operand = Pin.getArgOperand(0);
  IRBuilder<> B(&Pin);
  Type *Bits = B.getIntNTy(Operand->getType()->getPrimitiveSizeInBits());
  // LLVM could tell from a wide number's upper bits that it is out of range.
  Value *Zero = B.CreateIntCast(Target.unknownZero(B), Bits,
                                hazardOf(Pin) == Hazard::Undefined);
  // The operand may come from another pin, and a second XOR would undo its XOR.
  const auto Mix = isa<Constant>(Operand) ? Instruction::Xor : Instruction::Add;
  return B.CreateBitCast(
      B.CreateBinOp(Mix, B.CreateBitCast(Operand, Bits), Zero),
      Operand->getType());
}

static Value *lowered(CallInst &Pin, const Values &MayBeConstant,
                      const GpuTarget &Target) {
  Value *Operand = Pin.getArgOperand(0);
  if (hazardOf(Pin) == Hazard::Approximate)
    return mayBeConstant(Operand, MayBeConstant) ? hide(Pin, Target) : Operand;
  if (hazardOf(Pin) == Hazard::SpecialFloat)
    return isa<Constant>(Operand) ? hide(Pin, Target) : Operand;
  // PTX defines a shift by any amount, so ptxas may fold that.
  if (hazardOf(Pin) == Hazard::Undefined && isa<Constant>(Operand) &&
      any_of(Pin.uses(), [](const Use &Used) {
        const auto &Operation = *cast<Instruction>(Used.getUser());
        return Operation.isIntDivRem() ? Used.getOperandNo() == 1
                                       : !Operation.isShift();
      }))
    return hide(Pin, Target);
  // A compiler that inlines the callee later could still see through a move.
  if (const auto *Call = dyn_cast<CallBase>(Operand);
      Call && Call->getCalledFunction() &&
      !Call->getCalledFunction()->isDeclaration())
    return hide(Pin, Target);
  IRBuilder<> B(&Pin);
  Value *Moved = Target.opaqueMove(B, *Operand);
  return Moved ? Moved : hide(Pin, Target);
}

void lowerPins(Module &M, const GpuTarget &Target) {
  for (Function &F : M) {
    if (none_of(instructions(F), isPin))
      continue;
    // Only LLVM drops exact operations, and it makes no more constants.
    release(F, {});
    const Values MayBeConstant = findMayBeConstant(F, Stage::Finished);
    // An operand may be another pin, so none is replaced before all are judged.
    SmallVector<std::pair<Instruction *, WeakTrackingVH>> Replacements;
    for (Instruction &Pin : make_filter_range(instructions(F), isPin))
      Replacements.emplace_back(
          &Pin, lowered(cast<CallInst>(Pin), MayBeConstant, Target));
    for (const auto &[Pin, Replacement] : Replacements) {
      Pin->replaceAllUsesWith(Replacement);
      Pin->eraseFromParent();
    }
  }
  for (Function &F : make_early_inc_range(M))
    if (hazardOfPin(F))
      F.eraseFromParent();
}

} // namespace warpheat
