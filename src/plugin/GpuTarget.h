#ifndef WARPHEAT_PLUGIN_GPUTARGET_H
#define WARPHEAT_PLUGIN_GPUTARGET_H

#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"

namespace warpheat {

/// What differs between kinds of GPU.
class GpuTarget {
public:
  virtual ~GpuTarget() = default;

  virtual unsigned warpSize() const = 0;
  virtual unsigned globalAddressSpace() const = 0;
  virtual bool hasWarpSum(const llvm::Function &F) const = 0;
  /// True if the call itself ends the thread while its kernel runs on.
  virtual bool endsThread(const llvm::CallBase &Call) const = 0;
  /// The bitcode of src/device for this target.
  virtual llvm::StringRef deviceLibrary() const = 0;
};

const GpuTarget &nvptxTarget();

/// Null for a host module.
inline const GpuTarget *gpuTargetOf(const llvm::Module &M) {
  return M.getTargetTriple().isNVPTX() ? &nvptxTarget() : nullptr;
}

} // namespace warpheat

#endif
