#ifndef WARPHEAT_PLUGIN_GPUTARGET_H
#define WARPHEAT_PLUGIN_GPUTARGET_H

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace warpheat {

/// One of threadIdx, blockDim, blockIdx and gridDim, along one axis.
struct Index {
  enum Kind : uint8_t { Thread, BlockSize, Block, GridSize } Of;
  unsigned Axis;
};

/// What an operation of the GPU concerns, besides its operands.
enum class Reach : uint8_t { Thread, Warp, Block, Anything };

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

  virtual unsigned sharedAddressSpace() const = 0;
  /// Null if \p Value is not the reading of an index.
  virtual std::optional<Index> indexIn(const llvm::Value &Value) const = 0;
  virtual llvm::CallInst *read(llvm::IRBuilderBase &B, Index Wanted) const = 0;
  /// In bytes, as the launch gave it.
  virtual llvm::Value *dynamicSharedSize(llvm::IRBuilderBase &B) const = 0;
  /// Of inline assembly, or one of the target's intrinsics.
  virtual Reach reachOf(const llvm::CallBase &Call) const = 0;
  /// True if such a call, or one of LLVM's intrinsics, may round otherwise when
  /// a compiler works it out.
  virtual bool isApproximate(const llvm::CallBase &Call) const = 0;
  /// True for inline assembly that a function can have only once.
  virtual bool declaresNames(const llvm::Instruction &Step) const = 0;
  virtual bool runsInClusters(const llvm::Function &Kernel) const = 0;
  /// \p Registers are for each thread; zero leaves them to the compiler.
  virtual void limit(llvm::Function &Kernel, unsigned Threads,
                     unsigned Registers) const = 0;
  /// Lets it have as many registers as one block can.
  virtual void disregardOccupancy(llvm::Function &Kernel) const = 0;
};

const GpuTarget &nvptxTarget();

/// Null for a host module.
inline const GpuTarget *gpuTargetOf(const llvm::Module &M) {
  return M.getTargetTriple().isNVPTX() ? &nvptxTarget() : nullptr;
}

} // namespace warpheat

#endif
