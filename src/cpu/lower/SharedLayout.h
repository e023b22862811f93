#ifndef WARPHEAT_CPU_LOWER_SHAREDLAYOUT_H
#define WARPHEAT_CPU_LOWER_SHAREDLAYOUT_H

#include "cpu/run/Launch.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Module.h"

namespace warpheat::cpu {

/// NVPTX and AMDGPU use the same number.
constexpr unsigned SharedAddressSpace = 3;

/// The shared memory that CUDA reserves in every block.
constexpr SharedRange ReservedShared = {1024, 1024};

inline bool isShared(const llvm::Value &Pointer) {
  return Pointer.getType()->getScalarType()->isPointerTy() &&
         Pointer.getType()->getPointerAddressSpace() == SharedAddressSpace;
}

/// Where each shared variable of an image is, whichever kernel uses it.
class SharedLayout {
public:
  explicit SharedLayout(const llvm::Module &M);

  /// Returns null for dynamic shared memory.
  const SharedRange *find(llvm::StringRef Variable) const;
  llvm::ArrayRef<SharedRange> ranges() const { return Ranges; }

private:
  std::vector<SharedRange> Ranges = {ReservedShared};
  llvm::StringMap<size_t> Indices;
};

} // namespace warpheat::cpu

#endif
