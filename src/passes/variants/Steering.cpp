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

/// True if it could run anywhere, and depends only on its operands.
static bool isPure(const Instruction &Next) {
  return isPin(Next) || (!isa<PHINode>(Next) && !Next.isTerminator() &&
                         !Next.mayReadOrWriteMemory() &&
                         !Next.getType()->isPtrOrPtrVectorTy() &&
                         isSafeToSpeculativelyExecute(&Next));
}

static Value *divisorOf(const Instruction &Next) {
  if (Next.isIntDivRem())
    return Next.getOperand(1);
  return isPtxIntegerDivision(Next)
             ? std::prev(cast<CallInst>(Next).arg_end())->get()
             : nullptr;
}

void Steering::findBounds(Function &Body) {
  CycleInfo Loops;
  Loops.compute(Body);
  SetVector<const Instruction *> Deciders;
  for (BasicBlock &Block : Body)
    if (const Cycle *Loop = Loops.getCycle(&Block);
        Loop && any_of(successors(&Block), [&](const BasicBlock *Next) {
          return !Loop->contains(Next);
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

Steering::Steering(Function &Body, ArrayRef<Value *> Given)
    : Inputs(from_range, Given), Derived(from_range, Given) {
  for (size_t I = 0; I < Derived.size(); ++I)
    for (User *By : Derived[I]->users())
      if (isPure(*cast<Instruction>(By)) &&
          all_of(By->operands(), [&](Value *Operand) {
            return isa<ConstantData, Function>(Operand)
                       ? !isa<UndefValue>(Operand)
                       : Derived.contains(Operand);
          }))
        Derived.insert(By);

  for (Instruction &Next : instructions(Body)) {
    if (Derived.contains(&Next))
      continue;
    for (Value *Operand : Next.operands())
      if (Derived.contains(Operand) &&
          (Operand->getType()->isIntegerTy(1) || isa<SwitchInst>(Next)))
        Conditions.insert(Operand);
    if (Value *Divisor = divisorOf(Next); Derived.contains(Divisor))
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
  Needed.remove_if([&](Value *Next) { return !Inputs.contains(Next); });
  return Needed;
}

} // namespace warpheat
