#ifndef WARPHEAT_PTX_GRAFT_H
#define WARPHEAT_PTX_GRAFT_H

#include "ptx/Module.h"

namespace warpheat::ptx {

/// Returns all of \p Original, unchanged, and then each symbol of \p Additions
/// whose name it does not have. So the added code uses the original's variables
/// and functions, wherever it names them.
std::string graft(const Module &Original,
                  llvm::ArrayRef<const Module *> Additions);

} // namespace warpheat::ptx

#endif
