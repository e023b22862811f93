#ifndef WARPHEAT_SUPPORT_INSERTIONPOINT_H
#define WARPHEAT_SUPPORT_INSERTIONPOINT_H

#include "llvm/IR/Function.h"
#include "llvm/IR/Instructions.h"

namespace warpheat {

/// Returns the first point in \p F where code can use \p Defined. This relies
/// on GPU code having no terminator with a result.
inline llvm::BasicBlock::iterator insertionPointAfter(llvm::Value &Defined,
                                                      llvm::Function &F) {
  auto *Inst = llvm::dyn_cast<llvm::Instruction>(&Defined);
  if (!Inst)
    return F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  return llvm::isa<llvm::PHINode>(Inst)
             ? Inst->getParent()->getFirstInsertionPt()
             : std::next(Inst->getIterator());
}

} // namespace warpheat

#endif
