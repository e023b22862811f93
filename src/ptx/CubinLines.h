#ifndef WARPHEAT_PTX_CUBINLINES_H
#define WARPHEAT_PTX_CUBINLINES_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace warpheat::ptx {

/// Returns \p Ptx, which findPtx took from the cubin \p Image, with .file and
/// .loc directives again. Inlined code gets none. If the cubin's line tables
/// cannot be read, the text is unchanged.
std::string withLinesOfCubin(llvm::StringRef Ptx, llvm::StringRef Image);

} // namespace warpheat::ptx

#endif
