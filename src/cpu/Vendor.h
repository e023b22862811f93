#ifndef WARPHEAT_CPU_VENDOR_H
#define WARPHEAT_CPU_VENDOR_H

#include "cpu/ptx/Nvptx.h"
#include "support/Waves.h"

namespace warpheat::cpu {

/// The kind of GPU that a module was compiled for.
struct Vendor {
  bool IsAmd = false;
  unsigned WarpWidth = ptx::WarpWidth;

  static Vendor of(const llvm::Module &M) {
    return M.getTargetTriple().isAMDGCN() ? Vendor{true, waveSizeOf(M)}
                                          : Vendor();
  }
};

} // namespace warpheat::cpu

#endif
