#ifndef WARPHEAT_PASSES_TARGET_GPUTARGET_H
#define WARPHEAT_PASSES_TARGET_GPUTARGET_H

#include "support/Reach.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"

namespace warpheat {

/// One of threadIdx, blockDim, blockIdx and gridDim, along one axis.
struct Index {
  enum Kind : uint8_t { Thread, BlockSize, Block, GridSize } Of;
  unsigned Axis;
};

/// What differs between kinds of GPU.
class GpuTarget {
public:
  virtual ~GpuTarget() = default;

  virtual unsigned warpSize() const = 0;
  virtual unsigned globalAddressSpace() const = 0;
  virtual bool hasWarpSum(const llvm::Function &F) const = 0;
  /// The most that one function may give to counters.
  virtual unsigned counterRegisters() const = 0;
  /// True if the call itself ends the thread while its kernel runs on.
  virtual bool endsThread(const llvm::CallBase &Call) const = 0;
  /// The bitcode of src/device for this target.
  virtual llvm::StringRef deviceLibrary() const = 0;
  /// Withdraws what \p F promised not to read, of the thread's place.
  virtual void mayReadIndices(llvm::Function &F) const = 0;
  /// True if the host's API makes an allocation of each variable that it is
  /// asked for. It then reaches no other, and a guard cannot tell one from a
  /// buffer.
  virtual bool variablesAreAllocations() const = 0;

  /// True if the runtime looks a variant up in the generic kernel's module.
  /// That may be another file's, so the name must say what the variant assumes.
  virtual bool findsVariantsByName() const { return false; }

  virtual unsigned sharedAddressSpace() const = 0;
  /// Null if \p Value is not the reading of an index.
  virtual std::optional<Index> indexIn(const llvm::Value &Value) const = 0;
  /// The thread's or the block's index.
  virtual llvm::CallInst *read(llvm::IRBuilderBase &B, Index Wanted) const = 0;
  /// Reads it in bytes, as the launch gave it; not_intrinsic if nothing does.
  virtual llvm::Intrinsic::ID dynamicSharedSize() const = 0;
  /// Of inline assembly, or one of the target's intrinsics.
  virtual Reach reachOf(const llvm::CallBase &Call) const = 0;
  /// True if the fence only makes up a barrier, with the call beside it.
  virtual bool isPartOfBarrier(const llvm::FenceInst &Fence) const = 0;
  /// True if inline assembly or an intrinsic may round otherwise when a
  /// compiler works it out.
  virtual bool isApproximate(const llvm::CallBase &Call) const = 0;
  /// True for inline assembly that a function can have only once.
  virtual bool declaresNames(const llvm::Instruction &Step) const = 0;
  /// How many more scopes inline assembly opens than it closes.
  virtual int scopesOpenedBy(const llvm::Instruction & /*Step*/) const {
    return 0;
  }
  /// True if it may keep blocks of its launch from ever starting.
  virtual bool mayCancelBlocks(const llvm::CallBase & /*Call*/) const {
    return false;
  }
  /// Returns an i32 that is zero, which no compiler or assembler can tell.
  virtual llvm::Value *unknownZero(llvm::IRBuilderBase &B) const = 0;
  /// Returns a copy of \p Number that costs nothing, and that LLVM cannot see
  /// through; or null if there is no such thing.
  virtual llvm::Value *opaqueMove(llvm::IRBuilderBase & /*B*/,
                                  llvm::Value & /*Number*/) const {
    return nullptr;
  }
  /// True if it hands registers to other warps, or leaves them in use.
  virtual bool managesRegisters(const llvm::Instruction & /*Step*/) const {
    return false;
  }
  virtual bool runsInClusters(const llvm::Function &Kernel) const = 0;
  /// \p Registers are for each thread; zero leaves them to the compiler.
  virtual void limit(llvm::Function &Kernel, unsigned Threads,
                     unsigned Registers) const = 0;
  /// Lets it have as many registers as one block can.
  virtual void disregardOccupancy(llvm::Function &Kernel) const = 0;
};

const GpuTarget &nvptxTarget();
const GpuTarget &amdgpuTarget(const llvm::Module &M);
const GpuTarget &hostDeviceTarget();

inline bool isOpenMpDevice(const llvm::Module &M) {
  return M.getModuleFlag("openmp-device");
}

/// Null for a host module.
inline const GpuTarget *gpuTargetOf(const llvm::Module &M) {
  if (M.getTargetTriple().isAMDGCN())
    return &amdgpuTarget(M);
  if (M.getTargetTriple().isNVPTX())
    return &nvptxTarget();
  return isOpenMpDevice(M) ? &hostDeviceTarget() : nullptr;
}

/// Passes \p Input through inline assembly that has no other effect.
inline llvm::Value *throughAssembly(llvm::IRBuilderBase &B, llvm::Value *Input,
                                    llvm::StringRef Text,
                                    llvm::StringRef Constraints) {
  llvm::Type *Number = Input->getType();
  llvm::CallInst *Call = B.CreateCall(
      llvm::InlineAsm::get(
          llvm::FunctionType::get(Number, Number, /*isVarArg=*/false), Text,
          Constraints, /*hasSideEffects=*/false),
      Input);
  Call->setDoesNotAccessMemory();
  Call->setDoesNotThrow();
  Call->addFnAttr(llvm::Attribute::WillReturn);
  return Call;
}

inline bool startsWithAny(llvm::StringRef Name,
                          llvm::ArrayRef<llvm::StringLiteral> Starts) {
  return any_of(Starts,
                [&](llvm::StringRef Start) { return Name.starts_with(Start); });
}

/// LLVM's own, which every GPU has only roughly.
inline bool isTranscendental(llvm::StringRef Intrinsic) {
  return startsWithAny(Intrinsic, {"llvm.cos", "llvm.exp", "llvm.log",
                                   "llvm.pow", "llvm.sin", "llvm.tan"});
}

} // namespace warpheat

#endif
