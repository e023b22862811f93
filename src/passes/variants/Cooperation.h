#ifndef WARPHEAT_PASSES_VARIANTS_COOPERATION_H
#define WARPHEAT_PASSES_VARIANTS_COOPERATION_H

#include "passes/target/GpuTarget.h"

namespace warpheat {

/// What ties the threads of a kernel to each other, and to their places, in the
/// kernel or in anything that it calls. A reason is empty if there is none.
struct Cooperation {
  /// Why each block must be launched by itself.
  llvm::StringRef KeepsGrid;
  /// Why a warp must stay in its block.
  llvm::StringRef KeepsBlocks;
  /// Why a thread must stay in its warp.
  llvm::StringRef KeepsWarps;
  /// It may wait for memory to change, or do what cannot be seen.
  bool MayWait = false;
  /// It has a barrier, a fence, an atomic or a warp's operation, or may wait.
  bool Synchronizes = false;
  /// It may start while the kernel before it still writes, and wait for that.
  bool StartsEarly = false;
  /// It has wgmma or setmaxnreg.
  bool ManagesRegisters = false;
  /// A callee has assembly that accesses memory without saying so. What LLVM
  /// has inferred of that callee is then false.
  bool CalleeHidesAccess = false;
  bool HasCalls = false;
  bool CallsThroughPointer = false;
  bool MayRecurse = false;
  /// It may use a variable that outlives the launch.
  bool NamesVariables = false;

  static Cooperation of(llvm::Function &Kernel, const GpuTarget &Target);
};

/// True for inline assembly and the target's intrinsics.
bool isGpuOperation(const llvm::CallBase &Call);

/// True for inline assembly that may do more than its call tells LLVM.
bool hidesEffects(const llvm::CallBase &Call, const GpuTarget &Target);

/// What \p Step concerns. Of a call to a function, anything.
Reach reachOf(const llvm::Instruction &Step, const GpuTarget &Target);

/// Passes each variable in the operands of \p Step, at any depth.
void forEachVariable(const llvm::User &Step,
                     llvm::function_ref<void(llvm::GlobalVariable &)> Visit);

} // namespace warpheat

#endif
