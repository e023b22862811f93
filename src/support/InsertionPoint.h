#ifndef WARPHEAT_SUPPORT_INSERTIONPOINT_H
#define WARPHEAT_SUPPORT_INSERTIONPOINT_H

#include "llvm/IR/Function.h"
#include "llvm/IR/Instructions.h"

namespace warpheat {

/// Returns the first place in \p F where code can use \p Defined. GPU code has
/// no terminator with a result.
inline llvm::BasicBlock::iterator firstPlaceAfter(llvm::Value &Defined,
                                                  llvm::Function &F) {
  auto *Made = llvm::dyn_cast<llvm::Instruction>(&Defined);
  if (!Made)
    return F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  return llvm::isa<llvm::PHINode>(Made)
             ? Made->getParent()->getFirstInsertionPt()
             : std::next(Made->getIterator());
}

} // namespace warpheat

#endif
