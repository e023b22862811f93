#ifndef WARPHEAT_JIT_ASSEMBLE_H
#define WARPHEAT_JIT_ASSEMBLE_H

#include "ptx/Module.h"

namespace warpheat::jit {

struct Assembly {
  /// The PTX with counters, and the PTX that the program would have used. The
  /// second may be empty.
  llvm::StringRef Ptx;
  llvm::StringRef PlainPtx;
  /// The value of ptxas's -arch.
  std::string Target;
  bool IsRelocatable = false;
};

/// Returns a cubin whose kernels allow any block size that the program's own
/// may have allowed. Cubins are kept in \p CacheFolder.
llvm::Expected<std::string> assemble(const Assembly &Job,
                                     llvm::StringRef CacheFolder);

} // namespace warpheat::jit

#endif
