// A marker stands for "add one to this counter if this condition holds" while
// the optimizer runs:
//
//   call i1 @llvm.annotation(i1 %taken, ptr null, ptr null, i32 COUNTER)
//   nomerge
//
// That intrinsic writes only memory that the program cannot see and costs
// nothing in LLVM's models. So a marker runs exactly as often as the source
// says, yet does not hold back loads, inlining or unrolling. `nomerge` keeps
// two markers from becoming one whose counter is a phi.

#ifndef WARPHEAT_PASSES_COUNT_MARKER_H
#define WARPHEAT_PASSES_COUNT_MARKER_H

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

namespace warpheat {

class Marker : public llvm::IntrinsicInst {
public:
  static llvm::CallInst *create(llvm::IRBuilderBase &Builder, unsigned Counter,
                                llvm::Value *Taken) {
    llvm::Value *Null = llvm::ConstantPointerNull::get(Builder.getPtrTy());
    llvm::CallInst *Call = Builder.CreateIntrinsic(
        llvm::Intrinsic::annotation, {Taken->getType(), Null->getType()},
        {Taken, Null, Null, Builder.getInt32(Counter)});
    Call->setCannotMerge();
    return Call;
  }

  llvm::Value *taken() const { return getArgOperand(0); }
  unsigned counter() const {
    return llvm::cast<llvm::ConstantInt>(getArgOperand(3))->getZExtValue();
  }

  /// A marker has a null pointer where a user's annotation always has a string.
  static bool classof(const llvm::Value *V) {
    const auto *Call = llvm::dyn_cast<llvm::IntrinsicInst>(V);
    return Call && Call->getIntrinsicID() == llvm::Intrinsic::annotation &&
           llvm::isa<llvm::ConstantPointerNull>(Call->getArgOperand(1));
  }
};

inline llvm::SmallVector<Marker *> markersOf(llvm::Function &F) {
  llvm::SmallVector<Marker *> Markers;
  for (llvm::Instruction &I : llvm::instructions(F))
    if (auto *Mark = llvm::dyn_cast<Marker>(&I))
      Markers.push_back(Mark);
  return Markers;
}

} // namespace warpheat

#endif
