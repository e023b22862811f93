#ifndef WARPHEAT_PASSES_TARGET_GPUTARGET_H
#define WARPHEAT_PASSES_TARGET_GPUTARGET_H

#include "support/Reach.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"

namespace warpheat {

class ProgrammingModel;

/// One of threadIdx, blockDim, blockIdx and gridDim, along one axis.
struct Index {
  enum Kind : uint8_t { Thread, BlockSize, Block, GridSize } Of;
  unsigned Axis;
};

/// The interface to everything that differs between kinds of GPU.
class GpuTarget {
public:
  virtual ~GpuTarget() = default;

  /// Returns the programming model that \p M was compiled for.
  static const ProgrammingModel &modelOf(const llvm::Module &M);
  /// Returns the programming model that launches \p Kernel. PTX that is lifted
  /// from an OpenMP program has target regions, but is not an OpenMP module.
  static const ProgrammingModel &modelOf(const llvm::Function &Kernel);

  virtual unsigned warpSize() const = 0;
  virtual unsigned globalAddressSpace() const = 0;
  virtual bool hasWarpSum(const llvm::Function &F) const = 0;
  /// Returns the most registers that one function may use for counters.
  virtual unsigned counterRegisters() const = 0;
  /// Returns true if the call itself ends the thread while its kernel runs on.
  virtual bool endsThread(const llvm::CallBase &Call) const = 0;
  /// Returns the bitcode of src/device for this target.
  virtual llvm::StringRef deviceLibrary() const = 0;
  /// Removes the attributes by which \p F promises not to read the thread's
  /// indices.
  virtual void mayReadIndices(llvm::Function &F) const = 0;
  /// Returns true if the host API makes an allocation of each device variable
  /// that it is asked for. The host can then reach no other variable, and a
  /// guard cannot tell a variable from a buffer.
  virtual bool variablesAreAllocations() const = 0;

  /// Returns true if the runtime looks a variant up by name in the generic
  /// kernel's module. That module may come from another file, so the name must
  /// identify what the variant assumes.
  virtual bool findsVariantsByName() const { return false; }

  virtual unsigned sharedAddressSpace() const = 0;
  /// Returns the index or size that \p Value reads, if it reads one.
  virtual std::optional<Index> indexIn(const llvm::Value &Value) const = 0;
  /// Emits a read of the thread's or the block's index.
  virtual llvm::CallInst *read(llvm::IRBuilderBase &B, Index ToRead) const = 0;
  /// Returns the intrinsic that reads the launch's dynamic shared memory size
  /// in bytes, or not_intrinsic if there is none.
  virtual llvm::Intrinsic::ID dynamicSharedSize() const = 0;
  /// Returns which threads \p Call involves. It must be inline assembly or one
  /// of the target's intrinsics.
  virtual Reach reachOf(const llvm::CallBase &Call) const = 0;
  /// Returns true if the fence and the call beside it together form a barrier.
  virtual bool isPartOfBarrier(const llvm::FenceInst &Fence) const = 0;
  /// Returns true if inline assembly or an intrinsic may round differently when
  /// a compiler constant-folds it.
  virtual bool isApproximate(const llvm::CallBase &Call) const = 0;
  /// Returns true for inline assembly that declares names, and so cannot be
  /// duplicated within a function.
  virtual bool declaresNames(const llvm::Instruction &Inst) const = 0;
  /// Returns how many more scopes inline assembly opens than it closes.
  virtual int scopesOpenedBy(const llvm::Instruction & /*Inst*/) const {
    return 0;
  }
  /// Returns true if \p Call may cancel blocks of its launch before they start.
  virtual bool mayCancelBlocks(const llvm::CallBase & /*Call*/) const {
    return false;
  }
  /// Returns an i32 that is zero at run time, though no compiler or assembler
  /// can prove it.
  virtual llvm::Value *unknownZero(llvm::IRBuilderBase &B) const = 0;
  /// Returns a copy of \p Number that costs nothing, and that LLVM cannot see
  /// through. Returns null if the target has no such move.
  virtual llvm::Value *opaqueMove(llvm::IRBuilderBase & /*B*/,
                                  llvm::Value & /*Number*/) const {
    return nullptr;
  }
  /// Returns true if \p Inst hands registers to other warps, or keeps using
  /// them asynchronously.
  virtual bool managesRegisters(const llvm::Instruction & /*Inst*/) const {
    return false;
  }
  virtual bool runsInClusters(const llvm::Function &Kernel) const = 0;
  /// Sets the launch bounds of \p Kernel. \p Registers is the limit for each
  /// thread, and zero leaves it to the compiler.
  virtual void limit(llvm::Function &Kernel, unsigned Threads,
                     unsigned Registers) const = 0;
  /// Lets \p Kernel use all the registers that a single block can have.
  virtual void disregardOccupancy(llvm::Function &Kernel) const = 0;
};

const GpuTarget &nvptxTarget();
const GpuTarget &amdgpuTarget(const llvm::Module &M);
const GpuTarget &hostDeviceTarget();

inline bool isOpenMpDevice(const llvm::Module &M) {
  return M.getModuleFlag("openmp-device");
}

/// Returns null for a host module.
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
  llvm::Type *Ty = Input->getType();
  llvm::CallInst *Call = B.CreateCall(
      llvm::InlineAsm::get(llvm::FunctionType::get(Ty, Ty, /*isVarArg=*/false),
                           Text, Constraints, /*hasSideEffects=*/false),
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

/// Returns true for LLVM's math intrinsics that every GPU only approximates.
inline bool isTranscendental(llvm::StringRef Intrinsic) {
  return startsWithAny(Intrinsic, {"llvm.cos", "llvm.exp", "llvm.log",
                                   "llvm.pow", "llvm.sin", "llvm.tan"});
}

} // namespace warpheat

#endif
