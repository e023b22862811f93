// Knowing a number that is only multiplied in gains little, since a GPU reads
// it from its constant bank for free. What pays is to know the numbers that let
// the compiler remove a branch, unroll a loop or multiply in place of dividing.

#include "passes/variants/Steering.h"

#include "passes/target/PtxDivisions.h"
#include "passes/variants/Pins.h"

#include "llvm/Analysis/CycleAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace warpheat {

/// Returns true if \p Inst could run anywhere, and depends only on its
/// operands.
static bool isPure(const Instruction &Inst) {
  return isPin(Inst) || (!isa<PHINode>(Inst) && !Inst.isTerminator() &&
                         !Inst.mayReadOrWriteMemory() &&
                         !Inst.getType()->isPtrOrPtrVectorTy() &&
                         isSafeToSpeculativelyExecute(&Inst));
}

static Value *divisorOf(const Instruction &Inst) {
  if (Inst.isIntDivRem())
    return Inst.getOperand(1);
  return isPtxIntegerDivision(Inst)
             ? std::prev(cast<CallInst>(Inst).arg_end())->get()
             : nullptr;
}

void Steering::findBounds(Function &Body) {
  CycleInfo Loops;
  Loops.compute(Body);
  SetVector<const Instruction *> Deciders;
  for (BasicBlock &Block : Body)
    if (const Cycle *Loop = Loops.getCycle(&Block);
        Loop && any_of(successors(&Block), [&](const BasicBlock *Successor) {
          return !Loop->contains(Successor);
        }))
      Deciders.insert(Block.getTerminator());
  for (size_t I = 0; I < Deciders.size(); ++I)
    for (Value *Operand : Deciders[I]->operands()) {
      if (!Operand->getType()->isIntegerTy())
        continue;
      if (Derived.contains(Operand) && !Conditions.contains(Operand))
        Bounds.insert(Operand);
      else if (isa<PHINode, BinaryOperator, CastInst, ICmpInst, SelectInst,
                   FreezeInst, MinMaxIntrinsic>(Operand) &&
               !Derived.contains(Operand))
        Deciders.insert(cast<Instruction>(Operand));
    }
}

Steering::Steering(Function &Body, ArrayRef<Value *> InputValues)
    : Inputs(from_range, InputValues), Derived(from_range, InputValues) {
  for (size_t I = 0; I < Derived.size(); ++I)
    for (User *TheUser : Derived[I]->users())
      if (isPure(*cast<Instruction>(TheUser)) &&
          all_of(TheUser->operands(), [&](Value *Operand) {
            return isa<ConstantData, Function>(Operand)
                       ? !isa<UndefValue>(Operand)
                       : Derived.contains(Operand);
          }))
        Derived.insert(TheUser);

  for (Instruction &Inst : instructions(Body)) {
    if (Derived.contains(&Inst))
      continue;
    for (Value *Operand : Inst.operands())
      if (Derived.contains(Operand) &&
          (Operand->getType()->isIntegerTy(1) || isa<SwitchInst>(Inst)))
        Conditions.insert(Operand);
    if (Value *Divisor = divisorOf(Inst); Derived.contains(Divisor))
      Divisors.insert(unpinned(Divisor));
  }
  findBounds(Body);
}

SetVector<Value *> Steering::inputsOf(ArrayRef<Value *> Results) const {
  SetVector<Value *> Needed(from_range, Results);
  for (size_t I = 0; I < Needed.size(); ++I)
    if (!Inputs.contains(Needed[I]))
      for (Value *Operand : cast<Instruction>(Needed[I])->operands())
        if (Derived.contains(Operand))
          Needed.insert(Operand);
  Needed.remove_if([&](Value *Val) { return !Inputs.contains(Val); });
  return Needed;
}

} // namespace warpheat
