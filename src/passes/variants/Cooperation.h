#ifndef WARPHEAT_PASSES_VARIANTS_COOPERATION_H
#define WARPHEAT_PASSES_VARIANTS_COOPERATION_H

#include "passes/target/GpuTarget.h"

namespace warpheat {

/// Describes how the threads of a kernel depend on each other and on the
/// launch's shape, in the kernel or in anything that it calls. An empty reason
/// means that there is no such restriction.
struct Cooperation {
  /// The reason why blocks cannot be merged.
  llvm::StringRef KeepsGrid;
  /// The reason why a warp must stay in its block.
  llvm::StringRef KeepsBlocks;
  /// The reason why a thread must stay in its warp.
  llvm::StringRef KeepsWarps;
  /// The kernel may wait for memory to change, or runs code that is not
  /// visible.
  bool MayWait = false;
  /// The kernel has a barrier, fence, atomic or warp operation, or may wait.
  bool Synchronizes = false;
  /// The kernel has a programmatic dependency: it may start while the previous
  /// kernel still writes, and then wait for it.
  bool StartsEarly = false;
  /// The kernel has wgmma or setmaxnreg.
  bool ManagesRegisters = false;
  /// A callee has inline assembly that accesses memory without declaring so.
  /// The attributes that LLVM has inferred for that callee are then false.
  bool CalleeHidesAccess = false;
  bool HasCalls = false;
  bool CallsThroughPointer = false;
  bool MayRecurse = false;
  /// The kernel may use a variable that outlives the launch.
  bool NamesVariables = false;

  static Cooperation of(llvm::Function &Kernel, const GpuTarget &Target);
};

/// Returns true for inline assembly and the target's intrinsics.
bool isGpuOperation(const llvm::CallBase &Call);

/// Returns true for inline assembly that may have effects which it does not
/// declare to LLVM.
bool hidesEffects(const llvm::CallBase &Call, const GpuTarget &Target);

/// Returns which threads \p Inst involves. A call of a function may involve
/// any.
Reach reachOf(const llvm::Instruction &Inst, const GpuTarget &Target);

/// Calls \p Visit for each variable in the operands of \p Root, at any depth.
void forEachVariable(const llvm::User &Root,
                     llvm::function_ref<void(llvm::GlobalVariable &)> Visit);

} // namespace warpheat

#endif
