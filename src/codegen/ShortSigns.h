#ifndef WARPHEAT_CODEGEN_SHORTSIGNS_H
#define WARPHEAT_CODEGEN_SHORTSIGNS_H

#include "llvm/ADT/StringRef.h"

namespace warpheat::codegen {

/// Rewrites each neg.s16 and abs.s16 in the PTX that LLVM printed, to compute
/// in 32 bits.
std::string changeSignsIn32Bits(llvm::StringRef Ptx);

} // namespace warpheat::codegen

#endif
