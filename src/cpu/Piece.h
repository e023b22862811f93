#ifndef WARPHEAT_CPU_PIECE_H
#define WARPHEAT_CPU_PIECE_H

#include "llvm/IR/Module.h"

namespace warpheat::cpu {

/// A module that defines \p Roots and the internal functions that they call,
/// and declares whatever else those use. It costs its own size, not the
/// whole's.
std::unique_ptr<llvm::Module>
copyPiece(const llvm::Module &Whole,
          llvm::ArrayRef<llvm::GlobalObject *> Roots);

} // namespace warpheat::cpu

#endif
