// An `int` index that overflows does not always wrap on the GPU. C++ promises
// that it cannot overflow, so the back end is free to use 64 bits:
//
//   matrix[row * width]              mul.wide.s32 %offset, %row, %width;
//   for (...) column[k * width]      add.s64 %at, %at, %stride;
//
// Programs with more than 2^31 elements work because of that. A variant loses
// the promise, and would wrap. So those two forms are widened beforehand.

#include "passes/variants/WideIndices.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace warpheat {

/// Returns null unless NVPTX makes one wide multiplication of the extension.
static Value *widenProduct(CastInst &Extension) {
  auto *Product = dyn_cast<BinaryOperator>(Extension.getOperand(0));
  if (!Product || !Product->hasOneUse() ||
      Product->getParent() != Extension.getParent() ||
      (Product->getOpcode() != Instruction::Mul &&
       !match(Product, m_Shl(m_Value(), m_ConstantInt()))) ||
      !(isa<SExtInst>(Extension) ? Product->hasNoSignedWrap()
                                 : Product->hasNoUnsignedWrap()))
    return nullptr;
  IRBuilder<> B(&Extension);
  auto Wide = [&](unsigned Index) {
    return B.CreateCast(Extension.getOpcode(), Product->getOperand(Index),
                        Extension.getType());
  };
  Value *Left = Wide(0);
  return B.CreateBinOp(Product->getOpcode(), Left, Wide(1));
}

/// A loop's own counter is compared in 32 bits, so it cannot usefully overflow.
static bool isCounter(const Value &Narrow) {
  auto IsCompared = [](const User *TheUser) {
    return any_of(TheUser->users(), IsaPred<ICmpInst>);
  };
  const Value *Base = &Narrow;
  match(Base, m_AddLike(m_Value(Base), m_ConstantInt()));
  const auto *Phi = dyn_cast<PHINode>(Base);
  return Phi && (IsCompared(Phi) || any_of(Phi->users(), IsCompared));
}

void widenAsBackEndWould(Function &Copy) {
  SmallVector<CastInst *> Extensions;
  for (Instruction &Inst : instructions(Copy))
    if (isa<SExtInst, ZExtInst>(Inst) && Inst.getType()->isIntegerTy(64) &&
        Inst.getOperand(0)->getType()->isIntegerTy(32))
      Extensions.push_back(cast<CastInst>(&Inst));

  const TargetLibraryInfoImpl LibraryInfo(Copy.getParent()->getTargetTriple());
  TargetLibraryInfo Library(LibraryInfo);
  AssumptionCache Assumptions(Copy);
  DominatorTree Dominators(Copy);
  LoopInfo Loops(Dominators);
  ScalarEvolution Evolution(Copy, Library, Assumptions, Dominators, Loops);
  SmallVector<WeakTrackingVH> Replaced;
  {
    SCEVExpander Expander(Evolution, "wide", /*PreserveLCSSA=*/false);
    for (CastInst *Extension : Extensions) {
      // Loop strength reduction steps such an address along in 64 bits.
      const auto *Recurrence =
          dyn_cast<SCEVAddRecExpr>(Evolution.getSCEV(Extension));
      Value *Wide = nullptr;
      if (Recurrence && Recurrence->isAffine() &&
          Recurrence->getLoop()->contains(Extension) &&
          any_of(Extension->users(), IsaPred<GetElementPtrInst>) &&
          !isCounter(*Extension->getOperand(0)) &&
          Expander.isSafeToExpandAt(Recurrence, Extension))
        Wide =
            Expander.expandCodeFor(Recurrence, Extension->getType(), Extension);
      if (Wide && Wide != Extension) {
        Extension->replaceAllUsesWith(Wide);
        Replaced.emplace_back(Extension);
      }
    }
  }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Replaced);

  if (!Copy.getParent()->getTargetTriple().isNVPTX())
    return;
  for (Instruction &Inst : instructions(Copy))
    if (isa<SExtInst, ZExtInst>(Inst) && Inst.getType()->isIntegerTy() &&
        Inst.getType()->getIntegerBitWidth() ==
            2 * Inst.getOperand(0)->getType()->getIntegerBitWidth())
      if (Value *Wide = widenProduct(cast<CastInst>(Inst))) {
        Inst.replaceAllUsesWith(Wide);
        Replaced.emplace_back(&Inst);
      }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Replaced);
}

} // namespace warpheat
