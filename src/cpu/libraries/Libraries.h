// The CPU device's stand-ins for NVIDIA's libraries. They compute nothing. But
// many programs set up a library that their tests never use, or use only after
// their own kernels, so the setup calls must succeed.

#ifndef WARPHEAT_CPU_LIBRARIES_LIBRARIES_H
#define WARPHEAT_CPU_LIBRARIES_LIBRARIES_H

#include "llvm/ADT/StringRef.h"

namespace warpheat::cpu {

// Each returns the function to jump to for the call \p Name, or null. The
// function must be called next, by the same thread.
void *findHandleCall(llvm::StringRef Name);
void *findTransferCall(llvm::StringRef Name);
void *findNvmlCall(llvm::StringRef Name);

template <typename Function> void *addressOf(Function *Callee) {
  return reinterpret_cast<void *>(Callee);
}

} // namespace warpheat::cpu

#endif
