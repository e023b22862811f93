#ifndef WARPHEAT_JIT_ORIGINS_H
#define WARPHEAT_JIT_ORIGINS_H

#include "abi/CodeRecords.h"

#include "llvm/Support/Error.h"

namespace warpheat::jit {

/// Follows the records in \p Folder from \p Code back to where it was compiled
/// or linked. For code that has no record, the result holds the PTX that it
/// carries for that GPU, or is the error of ptx::findPtx. The records of
/// \p Process come first.
llvm::Expected<abi::CodeRecord> originOf(llvm::StringRef Code,
                                         llvm::StringRef Folder,
                                         unsigned Architecture, int Process);

} // namespace warpheat::jit

#endif
