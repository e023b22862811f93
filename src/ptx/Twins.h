#ifndef WARPHEAT_PTX_TWINS_H
#define WARPHEAT_PTX_TWINS_H

#include "ptx/Module.h"

namespace warpheat::ptx {

/// Returns the text of a copy of \p Kernel that is named \p Name, and of copies
/// of its callees. The text is to be grafted into \p Original.
std::string copyKernel(const Module &Original, const Symbol &Kernel,
                       llvm::StringRef Name);

/// Returns the module's text, changed so that ptxas fuses no multiply and add.
/// With \p ExactSums, atomic float additions also become integer additions,
/// whose order does not matter.
std::string fixRounding(const Module &Twins, bool ExactSums);

} // namespace warpheat::ptx

#endif
