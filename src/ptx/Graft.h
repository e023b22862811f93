#ifndef WARPHEAT_PTX_GRAFT_H
#define WARPHEAT_PTX_GRAFT_H

#include "ptx/Module.h"

namespace warpheat::ptx {

/// Returns all of \p Original, unchanged, followed by each symbol of
/// \p Additions whose name \p Original lacks. So the added code uses the
/// original's variables and functions, wherever it names them.
std::string graft(const Module &Original,
                  llvm::ArrayRef<const Module *> Additions);

} // namespace warpheat::ptx

#endif
