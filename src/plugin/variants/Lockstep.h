#ifndef WARPHEAT_PLUGIN_VARIANTS_LOCKSTEP_H
#define WARPHEAT_PLUGIN_VARIANTS_LOCKSTEP_H

#include "llvm/IR/Function.h"

namespace warpheat {

/// Copies the code from \p Start on, so that it does the work of several
/// threads an instruction at a time. In the code, \p Own is the one index in
/// which they differ, and \p Indices are its values. Where their paths part,
/// the copy goes to \p Apart, having changed nothing.
///
/// Returns the copy of \p Start; null if paths may part after a change.
llvm::BasicBlock *runInLockstep(llvm::BasicBlock &Start, llvm::Value &Own,
                                llvm::ArrayRef<llvm::Value *> Indices,
                                llvm::BasicBlock &Apart);

} // namespace warpheat

#endif
